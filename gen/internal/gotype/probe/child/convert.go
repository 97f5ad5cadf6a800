package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	goruntime "runtime"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// conversion mirrors the type of package probe. Everything here goes by reflection, since the module
// may lack controller-runtime, or have any release of it.
type conversion struct {
	Kind     string
	Types    map[string]string
	Function string
	SetUp    []string
	From, To string
}

type objectConverter interface {
	ConvertObject(ctx context.Context, src, dst runtime.Object) error
}

var (
	alreadySetUp = map[string]bool{}
	converters   = map[string]objectConverter{}
)

func (c *conversion) run(input json.RawMessage) (r reply) {
	defer func() {
		if p := recover(); p != nil {
			r = failure("panicked", "panic: %v%s", p, panicSite())
		}
	}()
	for _, name := range c.SetUp {
		if !alreadySetUp[name] {
			functions[name].Call(nil)
			alreadySetUp[name] = true
		}
	}
	if c.Function == "" {
		return c.typed(input, c.byMethods)
	}
	if convertJSON, ok := functions[c.Function].Interface().(func([]byte, string) ([]byte, error)); ok {
		return converted(convertJSON(input, c.To))
	}
	converter, err := c.converter()
	if err != nil {
		return failure("invalid", "%v", err)
	}
	return c.typed(input, func(src, dst runtime.Object) error {
		return converter.ConvertObject(context.Background(), src, dst)
	})
}

func converted(object []byte, err error) reply {
	switch {
	case err != nil:
		return failure("refused", "%v", err)
	case !json.Valid(object):
		return failure("refused", "the result is not JSON")
	}
	return reply{Outcome: "ok", Encoded: object}
}

// typed does what controller-runtime's webhook does around a conversion.
func (c *conversion) typed(input json.RawMessage, convert func(src, dst runtime.Object) error) reply {
	src, dst := c.allocate(c.From), c.allocate(c.To)
	if err := kjson.Unmarshal(input, src); err != nil {
		return failure("undecodable", "%v", err)
	}
	dst.GetObjectKind().SetGroupVersionKind(schema.FromAPIVersionAndKind(c.To, c.Kind))
	if err := convert(src, dst); err != nil {
		return failure("refused", "%v", err)
	}
	return converted(json.Marshal(dst))
}

func (c *conversion) allocate(apiVersion string) runtime.Object {
	return reflect.New(kinds[c.Types[apiVersion]]).Interface().(runtime.Object)
}

// converter calls the function that a webhook builder gets in WithConverter.
func (c *conversion) converter() (objectConverter, error) {
	key := c.Function + " " + c.Kind
	if known, ok := converters[key]; ok {
		return known, nil
	}
	scheme := runtime.NewScheme()
	for apiVersion := range c.Types {
		scheme.AddKnownTypeWithName(schema.FromAPIVersionAndKind(apiVersion, c.Kind), c.allocate(apiVersion))
	}
	construct := functions[c.Function]
	t := construct.Type()
	if t.Kind() != reflect.Func || t.NumIn() != 1 || t.In(0) != reflect.TypeOf(scheme) || t.NumOut() != 2 {
		return nil, fmt.Errorf("%s is no conversion", t)
	}
	results := construct.Call([]reflect.Value{reflect.ValueOf(scheme)})
	if err, failed := results[1].Interface().(error); failed {
		return nil, err
	}
	converter, ok := results[0].Interface().(objectConverter)
	if !ok {
		return nil, fmt.Errorf("%s is no conversion", t)
	}
	converters[key] = converter
	return converter, nil
}

func (c *conversion) byMethods(src, dst runtime.Object) error {
	switch {
	case isHub(src):
		return callWithHub(dst, "ConvertFrom", src)
	case isHub(dst):
		return callWithHub(src, "ConvertTo", dst)
	}
	for apiVersion := range c.Types {
		if hub := c.allocate(apiVersion); isHub(hub) {
			if err := callWithHub(src, "ConvertTo", hub); err != nil {
				return err
			}
			return callWithHub(dst, "ConvertFrom", hub)
		}
	}
	return fmt.Errorf("no version of %s is the hub", c.Kind)
}

func isHub(object runtime.Object) bool {
	_, ok := object.(interface{ Hub() })
	return ok
}

func callWithHub(spoke runtime.Object, name string, hub runtime.Object) error {
	method := reflect.ValueOf(spoke).MethodByName(name)
	if !method.IsValid() || method.Type().NumIn() != 1 || method.Type().NumOut() != 1 {
		return fmt.Errorf("%T has no method %s(conversion.Hub) error", spoke, name)
	}
	err, _ := method.Call([]reflect.Value{reflect.ValueOf(hub)})[0].Interface().(error)
	return err
}

// panicSite names the line that panicked. A deferred function calls it.
func panicSite() string {
	callers := make([]uintptr, 32)
	const own = 3 // Callers, panicSite and the deferred function
	frames := goruntime.CallersFrames(callers[:goruntime.Callers(own, callers)])
	for more := true; more; {
		var frame goruntime.Frame
		frame, more = frames.Next()
		if !strings.HasPrefix(frame.Function, "runtime.") && !strings.HasPrefix(frame.Function, "internal/") {
			return fmt.Sprintf(", at %s:%d", path.Base(frame.File), frame.Line)
		}
	}
	return ""
}
