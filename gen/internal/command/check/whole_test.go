package check

import (
	"slices"
	"testing"
	"time"

	"github.com/onsi/gomega"
	"golang.org/x/tools/txtar"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/crdtest"
	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/project"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/rules/poison"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

func TestWholeCRDsAndGroups(t *testing.T) {
	g := gomega.NewWithT(t)
	fx := &fixtures{dir: standalone(t, "")}
	for _, file := range txtar.Parse([]byte(fixture.Read(t, "testdata", "whole.txtar"))).Files {
		fixture.Write(t, fx.dir, apiFolder+"/"+file.Name, string(file.Data))
		fx.readExpectations(file.Name, string(file.Data))
	}
	p, r := loadAndCheck(t, project.Request{Dir: fx.dir})
	// The fixture is not hardened, which leaves the same gap in each integer.
	r.Findings = slices.DeleteFunc(r.Findings, func(f report.Finding) bool {
		return f.Kind == "Scale" && f.Rule == poison.Rule.Name
	})
	var got []string
	for _, f := range r.Findings {
		f.Value = ""
		got = append(got, fx.line(f.Pos)+entry(f))
	}
	expectSame(g, got, fx.want)

	server, err := crdtest.Start()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	t.Cleanup(func() { _ = server.Stop() })
	w := whole{Project: p, found: r.Findings, config: server.Config}
	t.Run("versions", w.confirmVersions)
	t.Run("names", w.confirmNames)
	t.Run("bounds", w.confirmBounds)
}

// whole is the checked fixture, and a real apiserver to try its findings on.
type whole struct {
	*project.Project
	found  report.List
	config *rest.Config
}

func (w whole) kind(name, version string) *model.Kind {
	return kindOf(w.Project, report.Place{Kind: name, Version: version})
}

func (w whole) install(t *testing.T, kind *model.Kind) {
	crds := []*apiextv1.CustomResourceDefinition{kind.CRD.DeepCopy()}
	_, err := envtest.InstallCRDs(w.config, envtest.CRDInstallOptions{CRDs: crds, MaxTime: time.Minute})
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
}

func (w whole) objectsOf(kind *model.Kind) dynamic.ResourceInterface {
	resource := kind.GVK().GroupVersion().WithResource(kind.Plural)
	return dynamic.NewForConfigOrDie(w.config).Resource(resource).Namespace("default")
}

// confirmVersions writes each witness in its own version, and has a client of the other read and update it.
func (w whole) confirmVersions(t *testing.T) {
	g, ctx := gomega.NewWithT(t), t.Context()
	otherThan := map[string]*model.Kind{"v1": w.kind("Oven", "v2"), "v2": w.kind("Oven", "v1")}
	w.install(t, otherThan["v1"])
	decoders, err := w.Probe(ctx)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	defer decoders.Close()

	for _, f := range w.found {
		if f.Kind != "Oven" {
			continue
		}
		own, other := w.objectsOf(w.kind(f.Kind, f.Version)), w.objectsOf(otherThan[f.Version])
		sent := unstructuredCopy(f.Object)
		g.Expect(own.Create(ctx, sent, metav1.CreateOptions{})).Error().NotTo(gomega.HaveOccurred(), f.String())
		read, err := other.Get(ctx, sent.GetName(), metav1.GetOptions{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		if f.Rule == poison.Rule.Name {
			data, _ := read.MarshalJSON()
			g.Expect(decoders.Decode(ctx, probe.KindSymbol(otherThan[f.Version]), data)).
				NotTo(gomega.HaveField("Outcome", probe.OK), f.String())
		} else {
			g.Expect(other.Update(ctx, read, metav1.UpdateOptions{})).Error().NotTo(gomega.HaveOccurred())
			after, err := own.Get(ctx, sent.GetName(), metav1.GetOptions{})
			g.Expect(err).NotTo(gomega.HaveOccurred())
			path := model.ParsePath(f.Path)
			g.Expect(valuesAt(after.Object, path)).NotTo(gomega.Equal(valuesAt(sent.Object, path)), f.String())
		}
		g.Expect(own.Delete(ctx, sent.GetName(), metav1.DeleteOptions{})).To(gomega.Succeed())
	}
}

func (w whole) confirmNames(t *testing.T) {
	g := gomega.NewWithT(t)
	w.install(t, w.kind("Pan", "v1"))
	crds := clientset.NewForConfigOrDie(w.config).ApiextensionsV1().CustomResourceDefinitions()
	for _, name := range []string{"Pin", "Pot"} {
		crd, err := crds.Create(t.Context(), w.kind(name, "v1").CRD, metav1.CreateOptions{})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Eventually(func() (bool, error) {
			stored, err := crds.Get(t.Context(), crd.Name, metav1.GetOptions{})
			return apihelpers.IsCRDConditionFalse(stored, apiextv1.NamesAccepted), err
		}).WithTimeout(time.Minute).Should(gomega.BeTrue(), name)
	}
}

// confirmBounds sends a 1 to each field of a kind whose every bound is meant to admit it.
func (w whole) confirmBounds(t *testing.T) {
	g, kind := gomega.NewWithT(t), w.kind("Scale", "v1")
	w.install(t, kind)
	info, err := clientset.NewForConfigOrDie(w.config).Discovery().ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	release := version.MustParseGeneric(info.GitVersion)

	for _, field := range []string{"most", "least", "step", "wide", "rounded", "half", "below", "upTo"} {
		isRefused := slices.ContainsFunc(w.found, func(f report.Finding) bool {
			isDue := f.AdmittedBefore == "" || release.AtLeast(version.MustParseGeneric(f.AdmittedBefore))
			return f.Path == "spec."+field && isDue
		})
		object := unstructuredCopy(widget.Object("spec: {" + field + ": 1}"))
		object.SetGroupVersionKind(kind.GVK())
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := w.objectsOf(kind).Create(t.Context(), object, dryRun)
		g.Expect(err != nil).To(gomega.Equal(isRefused), "%s: %v", field, err)
	}
}
