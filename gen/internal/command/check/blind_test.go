package check

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/blind"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
)

// oddValues are tried at every place, whatever its type.
var oddValues = strings.Fields(`
	null true 0 -1 30 128 -129 256 65536 2147483648 -2147483649 4294967296 9223372036854775807 9223372036854775808
	-0.0 30.0 1e2 0.5 1.0000000001 30.000000000000004 29.999999999999996 -30.000000000000004 1e19 1e39 -1e300
	"" "k" "30" "1hr" "1h" "2562048h" "1e1.5" "1K" "YQ" "YQ==" "-_-_" "10.0.0.1" "2024-01-01"
	"2024-01-01t00:00:00z" "2024-01-01T00:00:00Z" "2024-01-01T00:00:00.000000Z" "2024-01-01T00:00:00+25:00"
	[] [null] [256] ["k"] [[]] [{}] {} {"k":"k"} {"k":1} {"k":null} {"name":1,"type":1,"matchLabels":1}
	{"apiVersion":"v1","kind":"K","name":1}`)

// TestBlindProofs checks random APIs, and holds each verdict to a real apiserver and a plain Go program.
//
// A round writes one package, and checks it against three sets of CRDs: controller-gen's, hardened ones, and ones
// edited at random. It then puts every odd value at every place. If Go cannot decode what the server stores of one,
// some field on its way must have been left unproved. The server must admit each witness, and serve each CRD that has
// no error of the rule install.
func TestBlindProofs(t *testing.T) {
	g := gomega.NewWithT(t)
	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = server.Stop() })
	cfg := rest.CopyConfig(server.Config)
	cfg.WarningHandler = rest.NoWarnings{}
	b := &blindTester{WithT: g, t: t, client: clientset.NewForConfigOrDie(cfg), dir: standalone(t, "")}
	info, err := b.client.Discovery().ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	b.release = version.MustParseGeneric(info.GitVersion)

	for seed := range blind.Seeds(t, 1) {
		b.round(seed)
	}
	t.Logf("on %s: %+v", b.release, b.tally)
	g.Expect(b.tally.CRDs).To(gomega.BeNumerically(">", b.tally.NotInstalled), "most CRDs should install")
	g.Expect([]int{b.tally.Proved, b.tally.Requests, b.tally.Witnesses}).NotTo(gomega.ContainElement(0))
}

type blindTester struct {
	*gomega.WithT
	t       *testing.T
	client  *clientset.Clientset
	release *version.Version
	dir     string
	tally   struct{ CRDs, NotInstalled, Proved, Requests, Witnesses, OddEqualities int }
}

// subject is an installed CRD, with what check says of it.
type subject struct {
	crd      *apiextv1.CustomResourceDefinition
	unproved []model.Path
	findings report.List
}

func (b *blindTester) round(seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	source, places := randomAPI(r, 8, 6)
	fixture.Write(b.t, b.dir, "api/v1/types.go", source)
	b.buildDecoder(slices.Sorted(maps.Keys(places)))

	// Each set of CRDs gets a group of its own.
	group := func(name string) string { return fmt.Sprintf("%s%d.example.com", name, seed) }
	req := project.Request{Dir: b.dir, Patterns: []string{"./api/..."}}
	fixture.Write(b.t, b.dir, config.FileName, "packages: [./api/...]\ncrd: {allowDangerousTypes: true}\n")
	hardened, _ := b.checkAndInstall(req, group("hardened"))
	fixture.Write(b.t, b.dir, config.FileName,
		"packages: [./api/...]\nharden: false\ncrd: {allowDangerousTypes: true}\n")
	stock, crds := b.checkAndInstall(req, group("stock"))
	for _, crd := range crds {
		root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		spec := root.Properties["spec"]
		scramble(r, &spec)
		root.Properties["spec"] = spec
		if r.IntN(10) == 0 {
			*root = apiextv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		}
		fixture.Write(b.t, b.dir, "crds/"+crd.Name+".json", b.encode(crd))
	}
	req.CRDs = filepath.Join(b.dir, "crds")
	edited, _ := b.checkAndInstall(req, group("edited"))

	for _, s := range slices.Concat(hardened, stock, edited) {
		b.tryWitnesses(s)
		b.tryOddValues(s, places[s.crd.Spec.Names.Kind])
		b.Expect(b.client.ApiextensionsV1().CustomResourceDefinitions().
			Delete(b.t.Context(), s.crd.Name, metav1.DeleteOptions{})).To(gomega.Succeed())
	}
	if b.t.Failed() {
		b.t.Log(source)
	}
}

// checkAndInstall returns the CRDs that the server serves, and a copy of every CRD that was judged.
func (b *blindTester) checkAndInstall(
	req project.Request, group string,
) (subjects []subject, judged []*apiextv1.CustomResourceDefinition) {
	p, r := loadAndCheck(b.t, req)
	for _, crd := range p.API.CRDs {
		judged = append(judged, crd.DeepCopy())
		s, kind := subject{crd: crd.DeepCopy()}, crd.Spec.Names.Kind
		s.crd.Spec.Group, s.crd.Name = group, crd.Spec.Names.Plural+"."+group
		s.findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Kind != kind })
		if err := b.install(s.crd); err != nil {
			isInstallError := func(f report.Finding) bool { return f.Rule == "install" && f.Severity == report.Error }
			if !slices.ContainsFunc(s.findings, isInstallError) {
				b.t.Errorf("%s: check says that it installs: %v\n%s", s.crd.Name, err, b.encode(s.crd))
			}
			b.tally.NotInstalled++
			continue
		}
		b.tally.CRDs++
		for _, f := range r.Fields {
			switch {
			case f.Kind != kind:
			case f.Verdict == report.Proved || b.hasReached(f.ProvedFrom):
				b.tally.Proved++
			default:
				s.unproved = append(s.unproved, model.ParsePath(f.Path))
			}
		}
		subjects = append(subjects, s)
	}
	return subjects, judged
}

// install returns why the server does not take a CRD, or does not serve it. 1.30 just panics on some.
func (b *blindTester) install(crd *apiextv1.CustomResourceDefinition) error {
	_, err := b.client.ApiextensionsV1().CustomResourceDefinitions().Create(b.t.Context(), crd, metav1.CreateOptions{})
	if err == nil && !clustertest.Serves(b.t, b.client.Discovery().RESTClient(), crd) {
		return errors.New("the server takes the CRD, and does not serve it")
	}
	return err
}

func (b *blindTester) hasReached(release string) bool {
	return release != "" && b.release.AtLeast(version.MustParseGeneric(release))
}

func (b *blindTester) tryWitnesses(s subject) {
	// The witness of a cel-error is refused, which is the fault.
	findings := slices.DeleteFunc(s.findings, func(f report.Finding) bool {
		return f.Object == nil || f.Rule == "cel-error"
	})
	var objects []string
	for _, f := range findings {
		object := maps.Clone(f.Object)
		object["apiVersion"] = s.crd.Spec.Group + "/v1"
		objects = append(objects, b.encode(object))
	}
	b.tally.Witnesses += len(objects)
	replies, refusals := b.store(s, objects)
	for i, stored := range replies {
		f := findings[i]
		isTooOld := f.AdmittedFrom != "" && !b.hasReached(f.AdmittedFrom)
		switch {
		case b.isOddEquality(objects[i], refusals[i]):
			b.tally.OddEqualities++
		case (stored == "") != (isTooOld || b.hasReached(f.AdmittedBefore)):
			b.t.Errorf("%s: admitted is %t for the witness of %s\n%s\n%s",
				s.crd.Name, stored != "", f, objects[i], refusals[i])
		case stored == "" || f.Rule != "poison" || strings.Contains(f.Message, "does not return"):
		case b.decode([]string{stored})[0] == "":
			b.t.Errorf("%s: Go decodes the witness of %s\n%s", s.crd.Name, f, stored)
		}
	}
}

// isOddEquality reports whether a server before 1.34 has found an object unequal to itself, as it does beside a null or
// a name like an escape. That is a documented limit of the offline apiserver.
func (b *blindTester) isOddEquality(object, refusal string) bool {
	hasOddField := strings.Contains(object, ":null") || strings.Contains(object, `__":`)
	return !b.hasReached("1.34") && hasOddField && strings.Contains(refusal, "failed rule: self == self")
}

func (b *blindTester) tryOddValues(s subject, places []place) {
	var objects []string
	for _, p := range places {
		for _, value := range oddValues {
			if object := manifest(s.crd, p, value); !b.isExcused(s, object) {
				objects = append(objects, object)
			}
		}
	}
	// The server is slow, so it gets only what Go fails on.
	var suspects []string
	for i, failure := range b.decode(objects) {
		if failure != "" {
			suspects = append(suspects, objects[i])
		}
	}
	stored, _ := b.store(s, suspects)
	stored = slices.DeleteFunc(stored, func(object string) bool { return object == "" })
	for i, failure := range b.decode(stored) {
		if failure != "" && !b.isExcused(s, stored[i]) {
			b.t.Errorf("%s: a false proof: %s\n%s", s.crd.Name, failure, stored[i])
		}
	}
}

func manifest(crd *apiextv1.CustomResourceDefinition, p place, value string) string {
	for _, step := range slices.Backward(p[1:]) {
		if step == item {
			value = "[" + value + "]"
		} else {
			value = fmt.Sprintf("{%q:%s}", step, value)
		}
	}
	return fmt.Sprintf(`{"apiVersion":"%s/v1","kind":%q,"metadata":{"name":"a"},%q:%s}`,
		crd.Spec.Group, crd.Spec.Names.Kind, p[0], value)
}

// isExcused reports whether an object has a value in a field that is not proved.
func (b *blindTester) isExcused(s subject, object string) bool {
	var value any
	b.Expect(json.Unmarshal([]byte(object), &value)).To(gomega.Succeed())
	return slices.ContainsFunc(s.unproved, func(path model.Path) bool { return len(valuesAt(value, path)) > 0 })
}

// store returns what the server would store of each object, or else "" and its refusal.
func (b *blindTester) store(s subject, objects []string) (stored, refusals []string) {
	api := b.client.Discovery().RESTClient()
	path := "/apis/" + s.crd.Spec.Group + "/v1/namespaces/default/" + s.crd.Spec.Names.Plural
	stored, refusals = make([]string, len(objects)), make([]string, len(objects))
	var requests errgroup.Group
	requests.SetLimit(8)
	for i, object := range objects {
		requests.Go(func() error {
			reply, err := api.Post().AbsPath(path).Param("dryRun", "All").
				SetHeader("Content-Type", "application/json").Body([]byte(object)).DoRaw(b.t.Context())
			if err == nil {
				stored[i] = string(bytes.TrimSpace(reply))
			} else {
				refusals[i] = string(reply)
			}
			// The field manager fails with an internal error on some values of the wrong type.
			if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsInternalError(err) {
				return nil
			}
			return err
		})
	}
	b.Expect(requests.Wait()).To(gomega.Succeed())
	b.tally.Requests += len(objects)
	return stored, refusals
}

// decoderSource is a program that reads objects as a typed client does, and prints a line for each: its error.
const decoderSource = `package main

import (
	"bufio"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/util/json"

	v1 "example.com/fixture/api/v1"
)

func main() {
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 4<<20)
	for lines.Scan() {
		var head map[string]any
		if err := json.Unmarshal(lines.Bytes(), &head); err != nil {
			panic(err)
		}
		if err := json.Unmarshal(lines.Bytes(), map[any]any{%s}[head["kind"]]); err != nil {
			fmt.Printf("%%q", err)
		}
		fmt.Println()
	}
}
`

func (b *blindTester) buildDecoder(kinds []string) {
	var table strings.Builder
	for _, kind := range kinds {
		fmt.Fprintf(&table, "%q: new(v1.%[1]s),", kind)
	}
	fixture.Write(b.t, b.dir, "decoder/main.go", fmt.Sprintf(decoderSource, &table))
	fixture.Go(b.t, b.dir, "build", "-ldflags=-s -w", "-o", "decode", "./decoder")
}

// decode returns the error for each object, or "".
func (b *blindTester) decode(objects []string) []string {
	cmd := exec.CommandContext(b.t.Context(), filepath.Join(b.dir, "decode"))
	cmd.Stdin = strings.NewReader(strings.Join(objects, "\n"))
	out, err := cmd.CombinedOutput()
	b.Expect(err).NotTo(gomega.HaveOccurred(), "%s", out)
	return strings.Split(string(out), "\n")[:len(objects)]
}

func (b *blindTester) encode(value any) string {
	data, err := json.Marshal(value)
	b.Expect(err).NotTo(gomega.HaveOccurred())
	return string(data)
}
