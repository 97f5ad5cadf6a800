// Package build turns loaded packages into the model. controller-tools makes
// the CRDs; this package ties each schema node to its Go type and markers,
// applies our own markers, and hardens the types that Go reads narrowly.
package build

import (
	"go/types"

	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/build/restate"
	"github.com/crdsmith/crdsmith/gen/internal/build/tags"
	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/spec/load"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// API returns the model of the CRDs that generate emits. Its problems include prog.Problems.
func API(prog *load.Program, cfg *config.Config) (*model.API, report.List) {
	tagProblems := tags.Prepare(prog, cfg.Harden)
	opts := cfg.CRD
	// Without this, the server prunes the labels of a pod template.
	opts.GenerateEmbeddedObjectMeta = opts.GenerateEmbeddedObjectMeta || cfg.Harden
	b := newBuilder(prog, opts)
	b.problems = append(b.problems, tagProblems...)
	b.constrain, b.harden = true, cfg.Harden
	b.restater.Harden = cfg.Harden
	b.skipUnchosen(cfg)
	api := b.bindAll(b.patch(b.stockCRDs(), cfg))
	for _, kind := range api.Kinds {
		if cfg.Harden {
			b.hardenKubernetes(kind.Root)
			harden(kind)
		}
		if length := opts.MaxDependencyDescLen; length != nil {
			b.cutDependencies(kind.Root, *length)
		}
		storeFields(kind.Root)
		if kind.Entry.Schema != nil {
			kind.Entry.Schema.OpenAPIV3Schema = kind.Root.GuardedSchema()
		}
	}
	return api, adviseTypes(b.allProblems(), api)
}

// Stock returns the model of the CRDs that controller-gen emits. Our markers
// are on its nodes, but add no constraint.
func Stock(prog *load.Program, opts config.CRDOptions) (*model.API, report.List) {
	tagProblems := tags.Prepare(prog, false)
	b := newBuilder(prog, opts)
	b.problems = append(b.problems, tagProblems...)
	api := b.bindAll(b.stockCRDs())
	return api, adviseTypes(b.allProblems(), api)
}

// Bind pairs given CRDs with the Go types in prog. A version that no root
// package declares has no Package, and its nodes have no Go side.
func Bind(prog *load.Program, crds ...*apiextv1.CustomResourceDefinition) (*model.API, report.List) {
	tagProblems := tags.PrepareForGiven(prog)
	b := newBuilder(prog, config.CRDOptions{})
	b.problems, b.bound = tagProblems, true
	return b.bindAll(crds), b.allProblems()
}

type builder struct {
	prog   *load.Program
	opts   config.CRDOptions
	parser *crd.Parser
	// restater puts the types in the parser in a form that it reads.
	restater *restate.Restater
	// constrain is set when our markers change the schemas.
	constrain bool
	// harden is set when the CRDs need not be controller-gen's.
	harden bool
	// bound is set when the CRDs are given, and need not come from the markers.
	bound    bool
	problems report.List
}

func newBuilder(prog *load.Program, opts config.CRDOptions) *builder {
	parser := &crd.Parser{
		Collector:                  prog.Collector,
		Checker:                    prog.Checker,
		AllowDangerousTypes:        opts.AllowDangerousTypes,
		IgnoreUnexportedFields:     opts.IgnoreUnexportedFields,
		GenerateEmbeddedObjectMeta: opts.GenerateEmbeddedObjectMeta,
	}
	crd.AddKnownTypes(parser)
	for _, root := range prog.Roots {
		parser.NeedPackage(root)
	}
	return &builder{prog: prog, opts: opts, parser: parser, restater: restate.New(prog, parser)}
}

func (b *builder) allProblems() report.List {
	return b.restater.Problems(append(b.placeTypeConflicts(b.prog.Problems()), b.problems...)).Sorted()
}

func (b *builder) stockCRDs() []*apiextv1.CustomResourceDefinition {
	var crds []*apiextv1.CustomResourceDefinition
	for _, groupKind := range b.findKinds() {
		b.makeCRD(groupKind)
		// A kind whose every version is skipped has no CRD.
		if def, ok := b.parser.CustomResourceDefinitions[groupKind]; ok {
			crd.FixTopLevelMetadata(def)
			allowMapValues(&def)
			crds = append(crds, &def)
		}
	}
	return crds
}

// makeCRD leaves the CRD of a kind in the parser, unless it reports a problem.
func (b *builder) makeCRD(groupKind schema.GroupKind) {
	defer func() {
		// controller-tools panics on source that it did not foresee.
		if cause := recover(); cause != nil {
			b.problems.Errorf(b.prog.Fset.Position(b.versionsOf(groupKind)[0].Obj().Pos()), "controller-tools fails "+
				"on a type or a marker of %s: %v; see that the package compiles", groupKind.Kind, cause)
		}
	}()
	b.restater.NeedSchemas()
	if b.fitsInMemory(groupKind) {
		b.parser.NeedCRDFor(groupKind, b.opts.MaxDescLen)
	}
}

func (b *builder) bindAll(crds []*apiextv1.CustomResourceDefinition) *model.API {
	api := model.FromCRDs(crds...)
	for _, kind := range api.Kinds {
		pkg, obj := b.declarationOf(kind)
		if obj == nil {
			continue
		}
		kind.Package = &model.Package{Path: pkg.PkgPath, Name: pkg.Name, Dir: pkg.Dir}
		kind.Package.Registrations = b.prog.Registrations(pkg)
		kind.Markers = b.markersOn(obj)
		kind.Root.Pos = b.prog.Fset.Position(obj.Pos())
		b.bind(kind.Root, &model.Go{Type: obj.Type()}, nil)
		for node := range kind.Root.All() {
			if !node.Pos.IsValid() {
				node.Pos = node.Parent.Pos
			}
		}
		keepComments(kind.Root, b.parser.FlattenedSchemata[crd.TypeIdent{Package: pkg, Name: kind.Name}])
		b.applyMarkers(kind.Root)
		b.applyTags(kind)
		unbindBelowDecoders(kind.Root)
	}
	b.reportIdleMarkers()
	b.reportUnreached(api)
	return api
}

// declarationOf finds a kind's Go type. A package that names no group is taken on its version alone.
func (b *builder) declarationOf(kind *model.Kind) (*loader.Package, types.Object) {
	for _, group := range []string{kind.Group, ""} {
		for _, pkg := range b.prog.Roots {
			if b.parser.GroupVersions[pkg] != (schema.GroupVersion{Group: group, Version: kind.Version}) {
				continue
			}
			if obj, ok := pkg.Types.Scope().Lookup(kind.Name).(*types.TypeName); ok {
				return pkg, obj
			}
		}
	}
	return nil, nil
}

// storeFields copies edited field schemas into their parents, which hold them by value.
func storeFields(n *model.Node) {
	for _, field := range n.Fields {
		storeFields(field)
		n.Schema.Properties[field.Name] = *field.Schema
	}
	if n.Elem != nil {
		storeFields(n.Elem)
	}
}

// allowMapValues makes def what it is once written and read again. controller-tools gives the labels in nested metadata
// a schema but does not allow them, which its YAML does not show.
func allowMapValues(def *apiextv1.CustomResourceDefinition) {
	for _, version := range def.Spec.Versions {
		if version.Schema != nil {
			crd.EditSchema(version.Schema.OpenAPIV3Schema, mapValueAllower{})
		}
	}
}

type mapValueAllower struct{}

func (v mapValueAllower) Visit(s *apiextv1.JSONSchemaProps) crd.SchemaVisitor {
	if s != nil && s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		s.AdditionalProperties.Allows = true
	}
	return v
}
