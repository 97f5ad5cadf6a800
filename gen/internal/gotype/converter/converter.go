// Package converter finds the code that converts between the versions of a CRD, runs it in the probe, and does to
// the result what the apiserver does to a webhook's.
//
// A Route leads from one version to another. Its Try takes a stored object there and back, and says which of the
// properties Converts, Admitted and Lossless that breaks. check tries objects that it builds, and scan a cluster's.
package converter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
)

// Set is the compiled conversions of an API. It is safe for concurrent use. If the probe itself breaks, every
// conversion fails from then on: ask Err before taking a failure for the code's.
type Set struct {
	ctx        context.Context // it lives for one run
	probe      *probe.Probe
	converters map[*model.Resource]*Converter

	mu  sync.Mutex
	err error
}

// Compile builds a probe with the conversions in f. Code that does not compile becomes Unusable.
func (f Found) Compile(
	ctx context.Context, build func(context.Context, probe.Options) (*probe.Probe, error),
) (*Set, error) {
	s := &Set{ctx: ctx, converters: map[*model.Resource]*Converter{}}
	var err error
	if kinds, functions := f.Symbols(); len(kinds) > 0 {
		s.probe, err = build(ctx, probe.Options{Kinds: kinds, Functions: functions, Replaced: f.Replaced})
	}
	_, isBadSymbol := errors.AsType[*probe.SymbolError](err)
	if err != nil && (ctx.Err() != nil || !isBadSymbol && !errors.Is(err, probe.ErrCompile)) {
		return nil, err
	}
	for _, code := range f.Codes {
		c := &Converter{Code: code, set: s, validators: map[*model.Kind]*admit.Validator{}}
		switch {
		case c.Unusable != "":
		case err != nil:
			c.Unusable = err.Error()
		default:
			c.Unusable = c.prepare()
		}
		s.converters[code.Resource] = c
	}
	return s, nil
}

// For returns the conversion of a CRD, or nil if it has none.
func (s *Set) For(resource *model.Resource) *Converter { return s.converters[resource] }

// Err returns what has broken the probe, if anything has.
func (s *Set) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

func (s *Set) fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil {
		s.err = err
	}
}

// Close stops the probe.
func (s *Set) Close() {
	if s.probe != nil {
		s.probe.Close()
	}
}

// Converter converts the objects of one CRD, unless it is Unusable.
type Converter struct {
	Code
	set        *Set
	validators map[*model.Kind]*admit.Validator
}

// Err is that of the set.
func (c *Converter) Err() error { return c.set.Err() }

// prepare compiles the schemas and has the probe make the converter. It returns why it cannot, or "".
func (c *Converter) prepare() string {
	versions := typed(c.Resource)
	for _, kind := range versions {
		validator, err := admit.New(kind.CRD, kind.Version, release.Newest)
		if err != nil {
			return err.Error()
		}
		c.validators[kind] = validator
	}
	_, err := c.set.probe.Convert(c.set.ctx, c.Conversion, []byte("{}"), versions[0].APIVersion(),
		versions[1].APIVersion())
	if invalid, ok := errors.AsType[*probe.SymbolError](err); ok {
		return invalid.Reason
	}
	if err != nil {
		c.set.fail(err)
	}
	return ""
}

// Failure is a conversion that gave no object.
type Failure struct {
	probe.Result
	From, To *model.Kind
}

func (f *Failure) String() string {
	return fmt.Sprintf("the conversion from %s to %s fails: %s", f.From.Version, f.To.Version, f.Error)
}

// call returns what the server makes of the webhook's answer, before it prunes.
func (c *Converter) call(object request.Object, from, to *model.Kind) (request.Object, *Failure) {
	refused := func(err error) *Failure {
		return &Failure{probe.Result{Outcome: probe.Refused, Error: err.Error()}, from, to}
	}
	input, _ := json.Marshal(object) // raw JSON always encodes
	result, err := c.set.probe.Convert(c.set.ctx, c.Conversion, input, from.APIVersion(), to.APIVersion())
	if err != nil {
		c.set.fail(err)
		return nil, refused(err)
	}
	if result.Outcome != probe.OK {
		return nil, &Failure{result, from, to}
	}
	var converted request.Object
	if err := kjson.Unmarshal(result.Encoded, &converted); err != nil {
		return nil, refused(err)
	}
	if err := restoreMetadata(object, converted, to); err != nil {
		return nil, refused(fmt.Errorf("the server refuses the result: %w", err))
	}
	return converted, nil
}

// restoreMetadata follows the apiserver's webhook client, whose code for this is not exported: the identity must
// stay, and of the rest of the metadata only labels and annotations may change.
func restoreMetadata(original, converted request.Object, to *model.Kind) error {
	in, out := unstructured.Unstructured{Object: original}, unstructured.Unstructured{Object: converted}
	for _, same := range [][3]string{
		{"apiVersion", to.APIVersion(), out.GetAPIVersion()},
		{"kind", in.GetKind(), out.GetKind()},
		{"name", in.GetName(), out.GetName()},
		{"namespace", in.GetNamespace(), out.GetNamespace()},
		{"uid", string(in.GetUID()), string(out.GetUID())},
	} {
		if name, want, got := same[0], same[1], same[2]; got != want {
			return fmt.Errorf("its %s is %q and not %q", name, got, want)
		}
	}
	labels, annotations := out.GetLabels(), out.GetAnnotations()
	errs := slices.Concat(
		metavalidation.ValidateLabels(labels, field.NewPath("metadata", "labels")),
		apivalidation.ValidateAnnotations(annotations, field.NewPath("metadata", "annotations")),
	)
	if len(errs) > 0 {
		return errs.ToAggregate()
	}
	metadata, _ := original["metadata"].(map[string]any)
	converted["metadata"] = maps.Clone(metadata)
	out.SetLabels(labels)
	out.SetAnnotations(annotations)
	return nil
}
