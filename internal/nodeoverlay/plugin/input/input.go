// Package input gathers overlays and pools from files and from a cluster, and
// works out offline what the cluster would hold once the files were applied.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/token"
	"io"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/dynamic"

	"github.com/crdsmith/crdsmith/internal/apiserver/admit"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Options say where to read from.
type Options struct {
	// Paths are files, folders, and Stdin.
	Paths     []string
	Recursive bool
	Stdin     io.Reader
	// Cluster is only ever listed. It may be nil.
	Cluster dynamic.Interface
}

// Objects holds objects of one kind by name, as the apiserver stores them.
type Objects map[string]admit.Object

// Names returns the names in order.
func (o Objects) Names() []string { return slices.Sorted(maps.Keys(o)) }

// State is the content of a cluster.
type State struct{ Overlays, Pools Objects }

// Input is what was read.
type Input struct {
	// Proposed has the cluster's objects, and over them those of the files that the apiserver would admit.
	Proposed State
	// Current has the cluster's objects alone. It is nil unless both files and a cluster were read.
	Current *State
	// Written has the overlays that are in the files, by name.
	Written map[string]Written
	// Errors are the faults in the files, in source order.
	Errors   []*manifest.Error
	Warnings []string
}

// Written is an object in a file.
type Written struct {
	Pos token.Position
	// Refusal is why the apiserver would not take the object, or nil.
	Refusal error
}

// Load reads all sources. An error means that some source could not be read to
// its end; the Input, if there is one, then has the faults found elsewhere.
func Load(ctx context.Context, opts Options) (*Input, error) {
	in := &Input{Proposed: State{Overlays: Objects{}, Pools: Objects{}}}
	objects, readErr := readFiles(opts)
	if opts.Cluster != nil && readErr == nil {
		if err := in.readCluster(ctx, opts.Cluster); err != nil {
			return nil, err
		}
		if len(opts.Paths) > 0 {
			in.Current = &State{Overlays: maps.Clone(in.Proposed.Overlays), Pools: maps.Clone(in.Proposed.Pools)}
		}
	}
	byKind := map[*kind][]manifest.Object{}
	for _, o := range objects {
		k := in.classify(o)
		byKind[k] = append(byKind[k], o)
	}
	var overlayErr, poolErr error
	in.Written, overlayErr = in.apply(overlayKind, byKind[overlayKind], in.Proposed.Overlays)
	_, poolErr = in.apply(poolKind, byKind[poolKind], in.Proposed.Pools)
	slices.SortStableFunc(in.Errors, compareErrors)
	return in, errors.Join(readErr, overlayErr, poolErr)
}

// apply stores each object that the apiserver would admit. As with kubectl, the last of one name counts.
func (in *Input) apply(k *kind, objects []manifest.Object, store Objects) (map[string]Written, error) {
	written, stored := map[string]Written{}, maps.Clone(store)
	for i, o := range objects {
		server, err := k.server()
		if err != nil {
			return nil, err
		}
		name := o.Name()
		if metadata, _ := o.Content["metadata"].(map[string]any); name == "" && metadata["generateName"] != nil {
			// The server's suffix is random; a preview should be the same each time.
			name = fmt.Sprintf("%v%05d", metadata["generateName"], i+1)
			metadata["name"] = name
		}
		if first, twice := written[name]; twice && name != "" {
			in.errorf(o.Pos("metadata.name"), "duplicate name: %s %q is already defined at %s", k.Kind, name, first.Pos)
		}
		for _, repeat := range o.Repeats() {
			in.Warnings = append(in.Warnings, repeat.Error()+"; only the last counts (is a --- missing?)")
		}
		object, causes := server.write(stored[name], o)
		messages := make([]string, len(causes))
		for i, cause := range causes {
			in.errorf(cause.Pos, "%s %q: %s", k.Kind, name, cause.Message)
			messages[i] = cause.Message
		}
		if len(causes) > 0 {
			written[name] = Written{Pos: o.Pos("metadata.name"), Refusal: errors.New(strings.Join(messages, "; "))}
		} else {
			written[name], store[name] = Written{Pos: o.Pos("metadata.name")}, object
		}
	}
	return written, nil
}

func (in *Input) errorf(pos token.Position, format string, args ...any) {
	in.Errors = append(in.Errors, &manifest.Error{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

func compareErrors(a, b *manifest.Error) int {
	return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
}
