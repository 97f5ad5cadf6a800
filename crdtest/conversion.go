package crdtest

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/live"
)

// SupportsConversions is named by a suite that tests conversions, so that it does not compile against an older crdtest.
const SupportsConversions = true

// RunConversion writes the samples of each version to the shared server, which must have the kind's webhook. It reads,
// edits and writes them through each other version, and expects that nothing is lost and that each edit holds.
func RunConversion(t *testing.T, c *table.Conversion) {
	t.Helper()
	for _, from := range c.Versions {
		for _, to := range c.Versions {
			if from.Name == to.Name {
				continue
			}
			for i, sample := range from.Samples {
				t.Run(from.Name+" through "+to.Name+"/"+sample.Name, func(t *testing.T) {
					x := &trip{Gomega: gomega.NewWithT(t), t: t}
					x.from, x.to = x.newView(c, from), x.newView(c, to)
					x.start(sample)
					x.writeBack()
					if i == len(from.Samples)-1 {
						x.reorder()
						x.edit()
					}
				})
			}
		}
	}
}

// view is the object as one version shows it.
type view struct {
	table.Version
	*live.Client
}

// trip is an object of one version on its way through another.
type trip struct {
	gomega.Gomega
	t        *testing.T
	from, to view
	// stored is the object before anything was written in the other version.
	stored request.Object
	writes int
}

func (x *trip) newView(c *table.Conversion, version table.Version) view {
	resource := schema.GroupVersionResource{Group: c.Group, Version: version.Name, Resource: c.Plural}
	client, err := live.NewClient(Shared(x.t).Config, resource, c.Namespaced)
	x.Expect(err).To(gomega.Succeed())
	return view{version, client}
}

func (x *trip) start(sample table.Sample) {
	var object request.Object
	x.Expect(json.Unmarshal([]byte(sample.Value), &object)).To(gomega.Succeed())
	x.t.Cleanup(func() { x.Expect(x.from.Clean(context.Background())).To(gomega.Succeed()) })
	_, hasStatus := object["status"]
	reply, err := x.from.Send(x.t.Context(), request.Write{Object: object, Status: hasStatus && x.from.HasStatus})
	x.Expect(err).To(gomega.Succeed())
	x.Expect(reply.Lines()).To(gomega.ConsistOf("admitted"), "%s refuses:\n%s", x.from.Name, manifest(object))
	x.stored = reply.Stored
	x.expectWhole(object, "once it is stored")
}

func (x *trip) read(v view) request.Object {
	object, err := v.Get(x.t.Context(), x.stored)
	x.Expect(err).To(gomega.Succeed(), "reading in %s", v.Name)
	return object
}

// write reads the object in a version, and writes it back with the value at a location changed, if there is one.
// It also changes a label, since the server does not store a write that changes nothing.
func (x *trip) write(v view, at location.Location, change func(any) any) (reply request.Reply, isThere bool) {
	before := x.read(v)
	value, isThere := at.Get(before)
	if !isThere {
		return reply, false
	}
	x.writes++
	label := location.Location{}.Field("metadata").Field("labels").Key("crdtest-write")
	next := label.Set(at.Set(before, change(value)), strconv.Itoa(x.writes)).(request.Object)
	reply, err := v.Replace(x.t.Context(), before, next, v.HasStatus && at[0].Name == "status")
	x.Expect(err).To(gomega.Succeed(), "writing in %s:\n%s", v.Name, manifest(next))
	return reply, true
}

// touch writes the object, and then its status, as they are.
func (x *trip) touch(v view) {
	for _, part := range []string{"metadata", "status"} {
		reply, _ := x.write(v, location.Location{}.Field(part), func(value any) any { return value })
		x.Expect(reply.Lines()).To(gomega.ConsistOf("admitted"), "%s refuses the object that it served", v.Name)
	}
}

func (x *trip) writeBack() {
	x.touch(x.to)
	x.expectWhole(x.stored, "after a write in "+x.to.Name)
}

func (x *trip) reorder() {
	reverse := func(value any) any {
		items, _ := value.([]any)
		items = slices.Clone(items)
		slices.Reverse(items)
		return items
	}
	for _, list := range x.to.Lists {
		if list.Other != x.from.Name {
			continue
		}
		at := x.parse(list.Path)
		if reply, isThere := x.write(x.to, at, reverse); isThere && reply.Admitted() {
			x.write(x.to, at, reverse)
			x.expectWhole(x.stored, "after "+list.Path+" is reversed twice in "+x.to.Name)
		}
	}
}

func (x *trip) edit() {
	for _, edit := range x.to.Edits {
		var value any
		x.Expect(json.Unmarshal([]byte(edit.Value), &value)).To(gomega.Succeed())
		at := x.parse(edit.Path)
		if reply, isThere := x.write(x.to, at, func(any) any { return value }); !isThere || !reply.Admitted() {
			continue
		}
		x.touch(x.from)
		now := x.read(x.to)
		got, _ := at.Get(now)
		x.Expect(got).To(gomega.Equal(value), "the edit of %s in %s does not survive a write in %s:\n%s",
			edit.Path, x.to.Name, x.from.Name, manifest(now))
	}
}

func (x *trip) parse(path string) location.Location {
	at, err := location.Parse(path)
	x.Expect(err).To(gomega.Succeed())
	return at
}

// expectWhole expects the object to have all of want in the version that it started in. It may have gained defaults.
func (x *trip) expectWhole(want request.Object, when string) {
	got := x.read(x.from)
	want = location.Location{}.Field("metadata").Delete(want).(request.Object)
	x.Expect(missing(nil, want, got)).To(gomega.BeEmpty(), "%s, these differ in %s. It was:\n%s\nIt is:\n%s",
		when, x.from.Name, manifest(want), manifest(got))
}

// missing returns the places at which got does not have what want has.
func missing(at location.Location, want, got any) (places []string) {
	switch want := want.(type) {
	case map[string]any:
		if fields, ok := got.(map[string]any); ok {
			for name, value := range want {
				places = append(places, missing(at.Field(name), value, fields[name])...)
			}
			return places
		}
	case []any:
		if items, ok := got.([]any); ok && len(items) == len(want) {
			for i, item := range want {
				places = append(places, missing(at.Index(i), item, items[i])...)
			}
			return places
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{at.String()}
}
