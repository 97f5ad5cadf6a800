package crdfake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/crdsmith/crdsmith/crdfake"
	"github.com/crdsmith/crdsmith/crdtest"
	storagev1 "github.com/crdsmith/crdsmith/examples/operator/api/v1"
	"github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned"
	fakeclientset "github.com/crdsmith/crdsmith/examples/operator/generated/clientset/versioned/fake"
	"github.com/crdsmith/crdsmith/internal/testing/blind"
)

func TestMain(m *testing.M) { crdtest.Main(m, crdFolder+"/bases") }

// TestBlindFakes sends the same random writes through each sort of client to a real server and to the fake.
// Every error, and every stored object with its managed fields, must be the same.
func TestBlindFakes(t *testing.T) {
	g := gomega.NewWithT(t)
	config := crdtest.Shared(t).Config
	realClient, err := client.New(config, client.Options{Scheme: newScheme()})
	g.Expect(err).To(gomega.Succeed())
	realClientset := versioned.NewForConfigOrDie(config)

	outcomes := map[string]bool{}
	for seed := range blind.Seeds(t, 4) {
		pairs := map[string][2]writer{
			"client": {viaClient{realClient}, viaClient{crdfake.Client(t, builder().Build(), backupCRDs)}},
			"clientset": {
				viaClientset{realClientset},
				viaClientset{crdfake.Clientset(t, fakeclientset.NewClientset(), backupCRDs)},
			},
		}
		for sort, pair := range pairs {
			rng := rand.New(rand.NewPCG(seed, 0))
			server, fake := &side{writer: pair[0]}, &side{writer: pair[1]}
			var history []string
			for range 150 {
				w := randomWrite(rng, fmt.Sprintf("%s-%d", sort, seed))
				history = append(history, fmt.Sprintf("%s: %+v", sort, w))
				want := server.make(t, w)
				g.Expect(fake.make(t, w)).To(gomega.Equal(want), strings.Join(history[max(len(history)-5, 0):], "\n"))
				outcomes[w.verb+" "+string(want.Reason)] = true
			}
		}
	}
	for _, verb := range []string{"create", "update", "merge", "json", "apply"} {
		g.Expect(outcomes).To(gomega.HaveKey(verb+" "), "the writes must be varied enough")
		g.Expect(outcomes).To(gomega.HaveKey(verb+" Invalid"), "the writes must be varied enough")
	}
	g.Expect(outcomes).To(gomega.HaveKey("apply Conflict"))
}

// write is one request. Its body is JSON.
type write struct {
	verb, name, manager, body     string
	status, dryRun, force, strict bool
	// stale sends the resourceVersion from before the last change.
	stale bool
}

func pick(rng *rand.Rand, from ...string) string { return from[rng.IntN(len(from))] }

// someFields returns an object with about half of the fields. Each takes its last value, a bad one, only seldom.
func someFields(rng *rand.Rand, fields ...[]string) string {
	var members []string
	for _, field := range fields {
		name, values := field[0], field[1:]
		if rng.IntN(8) > 0 {
			values = values[:len(values)-1]
		}
		if len(values) > 0 && (name == "claim" || rng.IntN(2) == 0) {
			members = append(members, fmt.Sprintf("%q:%s", name, pick(rng, values...)))
		}
	}
	return strings.Join(members, ",")
}

func randomWrite(rng *rand.Rand, name string) write {
	w := write{
		verb: pick(rng, "create", "update", "update", "merge", "merge", "json", "apply", "apply", "apply", "strategic",
			"delete"),
		name: name, manager: pick(rng, "a", "b"), force: rng.IntN(3) == 0, strict: rng.IntN(4) == 0,
		status: rng.IntN(4) == 0, dryRun: rng.IntN(10) == 0, stale: rng.IntN(8) == 0,
	}
	condition := func(kind, status string) string {
		return fmt.Sprintf(`{"type":%q,"status":%q,"reason":"R","message":"","lastTransitionTime":%q}`,
			kind, status, "2020-01-01T00:00:00Z")
	}
	metadata := someFields(rng,
		[]string{"labels", `{"a":"1"}`, `{"b":"2"}`, `{"-":"3"}`},
		[]string{"finalizers", `["example.com/f"]`, `[]`, `null`, `["a b"]`})
	spec := someFields(rng,
		[]string{"claim", `"data"`, `"logs"`}, []string{"keep", "1", "7", "null", "400"},
		[]string{"interval", `"1h"`, `"90m"`, `"-5h30m"`, `"1hr"`}, []string{"quota", `"1Gi"`, "5", `"lots"`},
		[]string{"compression", `"Gzip"`, `"None"`, `"Zip"`}, []string{"colour", `"red"`})
	status := someFields(rng, []string{
		"conditions", "[" + condition("Ready", "True") + "]", "[" + condition("Busy", "False") + "]", "[]",
		"[" + condition("Ready", "Maybe") + "]",
	})
	metadata = strings.TrimSuffix(fmt.Sprintf(`"name":%q,"namespace":"default",%s`, name, metadata), ",")
	w.body = fmt.Sprintf(`{"apiVersion":"storage.example.com/v1","kind":"Backup","metadata":{%s},"spec":{%s},`+
		`"status":{%s}}`, metadata, spec, status)
	if w.verb == "json" {
		w.body = pick(rng, `[{"op":"remove","path":"/spec/keep"}]`, `[{"op":"remove","path":"/spec/claim"}]`,
			`[{"op":"test","path":"/spec/keep","value":1}]`, `[{"op":"add","path":"/spec","value":{`+spec+`}}]`)
	}
	return w
}

var patchTypes = map[string]types.PatchType{
	"merge": types.MergePatchType, "json": types.JSONPatchType, "apply": types.ApplyPatchType,
	"strategic": types.StrategicMergePatchType,
}

func (w write) options() metav1.PatchOptions {
	options := metav1.PatchOptions{FieldManager: w.manager, FieldValidation: metav1.FieldValidationIgnore}
	if w.strict {
		options.FieldValidation = metav1.FieldValidationStrict
	}
	if w.dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	if w.verb == "apply" {
		options.Force = &w.force
	}
	return options
}

// writer is one sort of client.
type writer interface {
	send(ctx context.Context, w write, resourceVersion string) error
	get(ctx context.Context, name string) (client.Object, error)
}

type viaClient struct{ client.Client }

func (c viaClient) get(ctx context.Context, name string) (client.Object, error) {
	object := &unstructured.Unstructured{}
	object.SetAPIVersion("storage.example.com/v1")
	object.SetKind("Backup")
	return object, c.Get(ctx, client.ObjectKey{Namespace: "default", Name: name}, object)
}

func (c viaClient) send(ctx context.Context, w write, resourceVersion string) error {
	o := w.options()
	patch := client.PatchOptions{DryRun: o.DryRun, Force: o.Force, FieldManager: w.manager}
	update := client.UpdateOptions{DryRun: o.DryRun, FieldManager: w.manager}
	c.Client = client.WithFieldValidation(c.Client, client.FieldValidation(o.FieldValidation))
	object := &unstructured.Unstructured{}
	if w.verb != "json" {
		if err := object.UnmarshalJSON([]byte(w.body)); err != nil {
			return err
		}
	}
	switch w.verb {
	case "create":
		return c.Create(ctx, object, &client.CreateOptions{DryRun: o.DryRun, FieldManager: w.manager})
	case "delete":
		return c.Delete(ctx, object, &client.DeleteOptions{DryRun: o.DryRun})
	case "update":
		object.SetResourceVersion(resourceVersion)
		if w.status {
			return c.Status().Update(ctx, object, &client.SubResourceUpdateOptions{UpdateOptions: update})
		}
		return c.Update(ctx, object, &update)
	case "apply":
		configuration := client.ApplyConfigurationFromUnstructured(object)
		apply := client.ApplyOptions{DryRun: o.DryRun, Force: o.Force, FieldManager: w.manager}
		if w.status {
			return c.Status().Apply(ctx, configuration, &client.SubResourceApplyOptions{ApplyOptions: apply})
		}
		return c.Apply(ctx, configuration, &apply)
	}
	raw := client.RawPatch(patchTypes[w.verb], []byte(w.body))
	if w.status {
		return c.Status().Patch(ctx, backup(w.name, ""), raw, &client.SubResourcePatchOptions{PatchOptions: patch})
	}
	return c.Patch(ctx, backup(w.name, ""), raw, &patch)
}

type viaClientset struct{ versioned.Interface }

func (c viaClientset) get(ctx context.Context, name string) (client.Object, error) {
	return c.StorageV1().Backups("default").Get(ctx, name, metav1.GetOptions{})
}

func (c viaClientset) send(ctx context.Context, w write, resourceVersion string) (err error) {
	backups, o := c.StorageV1().Backups("default"), w.options()
	if patchType, isPatch := patchTypes[w.verb]; isPatch {
		var subresources []string
		if w.status {
			subresources = []string{"status"}
		}
		_, err = backups.Patch(ctx, w.name, patchType, []byte(w.body), o, subresources...)
		return err
	}
	var object storagev1.Backup
	if err := json.Unmarshal([]byte(w.body), &object); err != nil {
		return err
	}
	update := metav1.UpdateOptions{DryRun: o.DryRun, FieldManager: w.manager}
	switch {
	case w.verb == "create":
		_, err = backups.Create(ctx, &object, metav1.CreateOptions{DryRun: o.DryRun, FieldManager: w.manager})
	case w.verb == "delete":
		err = backups.Delete(ctx, w.name, metav1.DeleteOptions{DryRun: o.DryRun})
	case w.status:
		object.ResourceVersion = resourceVersion
		_, err = backups.UpdateStatus(ctx, &object, update)
	default:
		object.ResourceVersion = resourceVersion
		_, err = backups.Update(ctx, &object, update)
	}
	return err
}

// side is a writer, with the resourceVersions that it has seen.
type side struct {
	writer
	current, previous string
}

// outcome is the answer to a write and what is stored after it, without what two servers never share.
type outcome struct {
	Reason  metav1.StatusReason
	Code    int32
	Message []string
	Stored  string
	Managed []string
}

var unshared = regexp.MustCompile(
	`(uid|resourceVersion|creationTimestamp|deletionTimestamp|time)\\*":\\*"[^"]*"|20[2-9][1-9]-\d\d-\d\dT[\d:]+Z`)

func (s *side) make(t *testing.T, w write) (o outcome) {
	g := gomega.NewWithT(t)
	resourceVersion := s.current
	if w.stale {
		resourceVersion = s.previous
	}
	err := s.send(t.Context(), w, resourceVersion)
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		o.Reason, o.Code = status.ErrStatus.Reason, status.ErrStatus.Code
	}
	if err != nil {
		// The server walks maps, so its causes come in any order.
		isSeparator := func(r rune) bool { return strings.ContainsRune(" ,[]\n", r) }
		o.Message = strings.FieldsFunc(unshared.ReplaceAllString(err.Error(), "$1"), isSeparator)
		slices.Sort(o.Message)
	}
	stored, err := s.get(t.Context(), w.name)
	if apierrors.IsNotFound(err) {
		return o
	}
	g.Expect(err).To(gomega.Succeed())
	if stored.GetResourceVersion() != s.current {
		s.previous, s.current = s.current, stored.GetResourceVersion()
	}
	// Managers are sorted by the second in which they wrote.
	for _, entry := range stored.GetManagedFields() {
		entry.Time = nil
		o.Managed = append(o.Managed, entry.String())
	}
	slices.Sort(o.Managed)
	stored.SetManagedFields(nil)
	data, err := json.Marshal(stored)
	g.Expect(err).To(gomega.Succeed())
	o.Stored = unshared.ReplaceAllString(string(data), "$1")
	return o
}
