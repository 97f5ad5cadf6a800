package diff_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/command/diff"
	"github.com/crdsmith/crdsmith/gen/internal/spec/crdfile"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/testing/blind"
)

const (
	pairsPerRound = 24
	valuesPerPair = 24
	crdsPath      = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
)

// TestBlindDiff holds diff's silence to a real server. A round collects random changes of a field about which diff
// says nothing, and puts them into one CRD. It stores random objects under the old CRD and installs the new one.
// Each object must then be admitted, in an update and as a new one, and be unchanged but for fields that the old CRD
// does not have.
func TestBlindDiff(t *testing.T) {
	g := gomega.NewWithT(t)
	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { g.Expect(server.Stop()).To(gomega.Succeed()) })
	config := rest.CopyConfig(server.Config)
	config.WarningHandler = rest.NoWarnings{}
	client := discovery.NewDiscoveryClientForConfigOrDie(config)
	info, err := client.ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	serverRelease, err := release.Parse(info.GitVersion)
	g.Expect(err).NotTo(gomega.HaveOccurred())

	pairs, objects := 0, 0
	for seed := range blind.Seeds(t, 2) {
		r := round{
			WithT: g, t: t, dice: dice{rand.New(rand.NewPCG(seed, 0))}, client: client.RESTClient(), dir: t.TempDir(),
			group: fmt.Sprintf("r%d.example.com", seed),
		}
		// Silence must hold for the default, and for the most lenient setting that is true of this server.
		r.oldest = pick(r.dice, []release.Release{release.Oldest, serverRelease})
		objects += r.run()
		pairs += pairsPerRound
	}
	t.Logf("%d changes with %d stored objects on %s", pairs, objects, serverRelease)
	g.Expect(objects).To(gomega.BeNumerically(">", pairs), "too few random objects were admitted to show anything")
}

type round struct {
	*gomega.WithT
	dice
	t          *testing.T
	client     rest.Interface
	dir, group string
	oldest     release.Release
}

// version is one version of a CRD, whose spec has these fields.
type version struct {
	fields       object
	subresources object
}

// definition has the versions v1, v2 and so on, and the index of the one that is stored.
type definition struct {
	versions []version
	storage  int
}

func single(fields object) definition { return definition{versions: []version{{fields: fields}}} }

// manifest returns the CRD of def. Its printer column has a name, by which a test can tell that it is in effect.
func (def definition) manifest(group, column string) object {
	var versions []any
	for i, v := range def.versions {
		spec := object{"type": "object", "properties": v.fields}
		root := object{"type": "object", "properties": object{"spec": spec}}
		versions = append(versions, object{
			"name": fmt.Sprint("v", i+1), "served": true, "storage": i == def.storage, "subresources": v.subresources,
			"schema":                   object{"openAPIV3Schema": root},
			"additionalPrinterColumns": []any{object{"name": column, "type": "string", "jsonPath": ".kind"}},
		})
	}
	return object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": object{"name": "widgets." + group},
		"spec": object{
			"group": group, "scope": "Cluster", "names": object{"kind": "Widget", "plural": "widgets"},
			"versions": versions,
		},
	}
}

func spell(value any) string {
	text, _ := json.Marshal(value) // it is raw JSON
	return string(text)
}

// isSilent is the tester's one question to the code under test.
func (r round) isSilent(old, next definition) bool {
	var sets []*crdfile.Set
	for _, def := range []definition{old, next} {
		file := filepath.Join(r.dir, "crd.json")
		r.Expect(os.WriteFile(file, []byte(spell(def.manifest(r.group, "any"))), 0o600)).To(gomega.Succeed())
		set, err := crdfile.Read(file)
		r.Expect(err).NotTo(gomega.HaveOccurred())
		sets = append(sets, set)
	}
	findings, err := diff.Compare(sets[0], sets[1], r.oldest)
	return err == nil && len(findings) == 0
}

func (r round) do(verb, path string, body object, isDryRun bool) rest.Result {
	request := r.client.Verb(verb).AbsPath(path).SetHeader("Content-Type", "application/json")
	if body != nil {
		request.Body([]byte(spell(body)))
	}
	if isDryRun {
		request.Param("dryRun", "All")
	}
	return request.Do(r.t.Context())
}

// send returns the server's answer, or its refusal.
func (r round) send(verb, path string, body object, isDryRun bool) (object, error) {
	result := r.do(verb, path, body, isDryRun)
	if err := result.Error(); err != nil {
		r.Expect(apierrors.ReasonForError(err)).NotTo(gomega.BeEmpty(), "no answer of the server's: %v", err)
		return nil, err
	}
	var answer object
	raw, _ := result.Raw()
	r.Expect(kjson.Unmarshal(raw, &answer)).To(gomega.Succeed())
	return answer, nil
}

// installs takes a lost answer for a refusal, since 1.30 panics on a default beside a rule that has no type.
func (r round) installs(def definition) bool {
	return r.do("POST", crdsPath, def.manifest(r.group, "any"), true).Error() == nil
}

// silentChange returns a change of a CRD about which diff says nothing.
func (r round) silentChange() (old, next definition) {
	oldFields, nextFields := object{}, object{}
	for tries := 0; len(oldFields) < pairsPerRound; tries++ {
		r.Expect(tries).To(gomega.BeNumerically("<", 200*pairsPerRound), "diff is hardly ever silent")
		was := r.schema(r.IntN(3))
		is := r.changed(was)
		before, after := single(object{"f": was}), single(object{"f": is})
		if !reflect.DeepEqual(was, is) && r.isSilent(before, after) && r.installs(before) && r.installs(after) {
			name := fmt.Sprint("f", len(oldFields))
			oldFields[name], nextFields[name] = was, is
		}
	}
	old, next = single(oldFields), single(nextFields)
	r.Expect(r.isSilent(old, next)).To(gomega.BeTrue(), "diff is silent about each field, but not about all")
	for range 6 {
		if more := r.changedAsAWhole(next); r.isSilent(old, more) && r.installs(more) {
			next = more
		}
	}
	return old, next
}

// changedAsAWhole adds the scale subresource, or sets a second version that differs a little from the first.
func (r round) changedAsAWhole(def definition) definition {
	first := def.versions[0]
	name := fmt.Sprint("f", r.IntN(pairsPerRound))
	if r.oneIn(2) {
		path := ".spec." + name + pick(r.dice, []string{"", "", ".a", ".c"})
		first.subresources = object{"scale": object{"specReplicasPath": path, "statusReplicasPath": ".status.n"}}
		return definition{append([]version{first}, def.versions[1:]...), def.storage}
	}
	second := version{fields: maps.Clone(first.fields)}
	second.fields[name] = r.changed(second.fields[name].(object))
	if r.oneIn(4) {
		delete(second.fields, name)
	}
	return definition{[]version{first, second}, r.IntN(2)}
}

func widgets(group, version string) string { return "/apis/" + group + "/" + version + "/widgets" }

// install creates or replaces a CRD, and waits until requests are judged by it.
func (r round) install(group string, def definition, column string) {
	path := crdsPath + "/widgets." + group
	r.Eventually(func() error {
		manifest := def.manifest(group, column)
		installed, err := r.send("GET", path, nil, false)
		if apierrors.IsNotFound(err) {
			_, err = r.send("POST", crdsPath, manifest, false)
		} else if err == nil {
			installed["spec"] = manifest["spec"]
			_, err = r.send("PUT", path, installed, false)
		}
		return err
	}, time.Minute).Should(gomega.Succeed())
	r.Eventually(func() ([]byte, error) {
		return r.client.Get().AbsPath(widgets(group, "v1")).Param("limit", "1").
			SetHeader("Accept", "application/json;as=Table;g=meta.k8s.io;v=v1").DoRaw(r.t.Context())
	}, time.Minute).Should(gomega.ContainSubstring(column))
}

// backdate spares a new CRD the two seconds by which the server delays each create during its first five.
func (r round) backdate(group string) {
	path := crdsPath + "/widgets." + group
	r.Eventually(func() error {
		installed, err := r.send("GET", path, nil, false)
		if err != nil {
			return err
		}
		for _, condition := range installed["status"].(object)["conditions"].([]any) {
			condition.(object)["lastTransitionTime"] = "2025-01-01T00:00:00Z"
		}
		_, err = r.send("PUT", path+"/status", installed, false)
		return err
	}, time.Minute).Should(gomega.Succeed())
}

func (r round) create(group, version, name string, spec any, isDryRun bool) (object, error) {
	return r.send("POST", widgets(group, version), object{
		"apiVersion": group + "/" + version, "kind": "Widget", "metadata": object{"name": name}, "spec": spec,
	}, isDryRun)
}

// twin is the group of a CRD that stays the old one.
func (r round) twin() string { return "twin-" + r.group }

// run returns the number of objects that the old CRD stored.
func (r round) run() int {
	old, next := r.silentChange()
	for _, group := range []string{r.twin(), r.group} {
		r.install(group, old, "before-the-change")
		r.backdate(group)
	}
	stored := r.store(old.versions[0].fields)
	r.install(r.group, next, "after-the-change")

	failed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		field, _, _ := strings.Cut(name, "-")
		if fault := r.fault(name, stored[name], next); fault != "" && !failed[field] {
			failed[field] = true
			r.t.Errorf("diff is silent from %s on, but %s\nstored: %s\nold: %s\nnew: %s",
				r.oldest, fault, spell(stored[name]), old.describe(field), next.describe(field))
		}
	}
	for _, group := range []string{r.twin(), r.group} {
		_, err := r.send("DELETE", crdsPath+"/widgets."+group, nil, false)
		r.Expect(err).NotTo(gomega.HaveOccurred())
	}
	return len(stored)
}

func (def definition) describe(field string) string {
	var parts []string
	for i, v := range def.versions {
		parts = append(parts, fmt.Sprintf("v%d %s %s", i+1, spell(v.fields[field]), spell(v.subresources)))
	}
	return fmt.Sprintf("%s; v%d is stored", strings.Join(parts, "; "), def.storage+1)
}

// store sends random values for each field, and returns the specs that the server has stored, by name.
func (r round) store(fields object) map[string]any {
	stored := map[string]any{}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		sent := map[string]bool{}
		for i := range valuesPerPair {
			spec := object{field: r.value(fields[field].(object))}
			if sent[spell(spec)] {
				continue
			}
			sent[spell(spec)] = true
			name := fmt.Sprint(field, "-", i)
			if created, err := r.create(r.group, "v1", name, spec, false); err == nil {
				stored[name] = created["spec"]
			}
		}
	}
	return stored
}

// fault says what the new CRD does wrong to a stored object, if anything.
func (r round) fault(name string, spec any, next definition) string {
	updated, err := r.label(r.group, name)
	if err != nil {
		// A rule that reads oldSelf may refuse every update of an object under the old CRD too.
		_, _ = r.create(r.twin(), "v1", name, spec, false) // if this fails, so does the update
		if _, oldErr := r.label(r.twin(), name); oldErr != nil {
			return ""
		}
		return "an update is refused: " + err.Error()
	}
	if !reflect.DeepEqual(updated["spec"], spec) {
		// A new field's default is no change to those who know the old CRD, which prunes it.
		asOld, err := r.create(r.twin(), "v1", name, updated["spec"], true)
		if err != nil || !reflect.DeepEqual(asOld["spec"], spec) {
			return r.unlessOldRefuses(spec, "the object becomes "+spell(updated["spec"]))
		}
	}
	// Ratcheting excuses an unchanged value in an update, but not in a create.
	for i := range next.versions {
		if _, err := r.create(r.group, fmt.Sprint("v", i+1), "copy", spec, true); err != nil {
			return r.unlessOldRefuses(spec, fmt.Sprintf("a copy is refused in v%d: %v", i+1, err))
		}
	}
	return ""
}

// label reads an object, and writes it back with a label.
func (r round) label(group, name string) (object, error) {
	path := widgets(group, "v1") + "/" + name
	current, err := r.send("GET", path, nil, false)
	if err != nil {
		return nil, err
	}
	current["metadata"].(object)["labels"] = object{"touched": "yes"}
	return r.send("PUT", path, current, false)
}

// unlessOldRefuses excuses a fault with an object that the old CRD itself does not take back as it is.
func (r round) unlessOldRefuses(spec any, fault string) string {
	again, err := r.create(r.twin(), "v1", "copy", spec, true)
	if err != nil || !reflect.DeepEqual(again["spec"], spec) {
		return ""
	}
	return fault
}
