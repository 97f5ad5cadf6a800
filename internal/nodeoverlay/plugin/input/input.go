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

	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/manifest"
)

// Options say where to read from.
type Options struct {
	// Paths are files, folders, and manifest.Stdin.
	Paths []string
	// Before, if set, has the files as they were. What is in them and not in Paths is deleted.
	Before    []string
	Recursive bool
	Stdin     io.Reader
	// Cluster is only ever listed. It may be nil.
	Cluster dynamic.Interface
}

// Objects holds objects of one kind by name, as the apiserver stores them.
type Objects map[string]request.Object

// Names returns the names in order.
func (o Objects) Names() []string { return slices.Sorted(maps.Keys(o)) }

// State is the content of a cluster.
type State struct{ Overlays, Pools Objects }

// Input is what was read.
type Input struct {
	// Proposed has the cluster's objects, and over them those of the files that the apiserver would admit.
	Proposed State
	// Current is the state before the files are applied. It is nil unless there is a cluster or earlier files.
	Current *State
	// CurrentIsFiles reports that Current has earlier files in it.
	CurrentIsFiles bool
	// PoolsRefused reports that the apiserver would refuse some pool in the files.
	PoolsRefused bool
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
	in := &Input{Proposed: State{Overlays: Objects{}, Pools: Objects{}}, CurrentIsFiles: len(opts.Before) > 0}
	objects, readErr := readFiles(opts.Paths, opts)
	if opts.Cluster != nil && readErr == nil {
		if err := in.readCluster(ctx, opts.Cluster); err != nil {
			return nil, err
		}
	}
	earlier, err := applyEarlier(in.Proposed, opts)
	if err != nil {
		return nil, err
	}
	if in.CurrentIsFiles || opts.Cluster != nil && len(opts.Paths) > 0 {
		in.Current = &State{Overlays: maps.Clone(in.Proposed.Overlays), Pools: maps.Clone(in.Proposed.Pools)}
	}
	byKind := in.byKind(objects)
	overlays, overlayErr := in.apply(overlayKind, byKind[overlayKind], earlier.Overlays, in.Proposed.Overlays)
	pools, poolErr := in.apply(poolKind, byKind[poolKind], earlier.Pools, in.Proposed.Pools)
	in.Written = overlays
	for _, pool := range pools {
		in.PoolsRefused = in.PoolsRefused || pool.Refusal != nil
	}
	slices.SortStableFunc(in.Errors, compareErrors)
	return in, errors.Join(readErr, overlayErr, poolErr)
}

// applyEarlier applies the files of opts.Before to a state, and returns
// their objects as written. Their faults are not reported: the change may mend them.
func applyEarlier(state State, opts Options) (State, error) {
	objects, readErr := readFiles(opts.Before, opts)
	var scratch Input
	byKind := scratch.byKind(objects)
	_, overlayErr := scratch.apply(overlayKind, byKind[overlayKind], nil, state.Overlays)
	_, poolErr := scratch.apply(poolKind, byKind[poolKind], nil, state.Pools)
	written := State{Overlays: byName(byKind[overlayKind]), Pools: byName(byKind[poolKind])}
	return written, errors.Join(readErr, overlayErr, poolErr)
}

func byName(objects []manifest.Object) Objects {
	named := Objects{}
	for _, o := range objects {
		named[o.Name()] = o.Content
	}
	return named
}

func (in *Input) byKind(objects []manifest.Object) map[*kind][]manifest.Object {
	byKind := map[*kind][]manifest.Object{}
	for _, o := range objects {
		k := in.classify(o)
		byKind[k] = append(byKind[k], o)
	}
	return byKind
}

// apply stores each object that the apiserver would admit, and deletes those that
// only the earlier files have. As with kubectl, the last of one name counts.
func (in *Input) apply(k *kind, objects []manifest.Object, earlier, store Objects) (map[string]Written, error) {
	written, stored := map[string]Written{}, maps.Clone(store)
	for i, o := range objects {
		server, err := k.server()
		if err != nil {
			return nil, err
		}
		generateName(o, i+1)
		name, pos := o.Name(), o.Pos("metadata.name")
		if first, twice := written[name]; twice && name != "" {
			in.errorf(pos, "duplicate name: %s %q is already defined at %s", k.Kind, name, first.Pos)
		}
		for _, repeat := range o.Repeats() {
			in.Warnings = append(in.Warnings, repeat.Error()+"; only the last counts (is a --- missing?)")
		}
		object, causes := server.write(stored[name], earlier[name], o)
		if len(causes) == 0 {
			written[name] = Written{Pos: pos}
			store[name] = object
			continue
		}
		messages := make([]string, len(causes))
		for i, cause := range causes {
			in.errorf(cause.Pos, "%s %q: %s", k.Kind, name, cause.Message)
			messages[i] = cause.Message
		}
		written[name] = Written{Pos: pos, Refusal: errors.New(strings.Join(messages, "; "))}
	}
	for name := range earlier {
		if _, kept := written[name]; !kept {
			delete(store, name)
		}
	}
	return written, nil
}

// generateName names an object that asks for it. The server's suffix is random; a preview should be the same each time.
func generateName(o manifest.Object, number int) {
	metadata, _ := o.Content["metadata"].(map[string]any)
	if o.Name() == "" && metadata["generateName"] != nil {
		metadata["name"] = fmt.Sprintf("%v%05d", metadata["generateName"], number)
	}
}

func (in *Input) errorf(pos token.Position, format string, args ...any) {
	in.Errors = append(in.Errors, &manifest.Error{Pos: pos, Message: fmt.Sprintf(format, args...)})
}

func compareErrors(a, b *manifest.Error) int {
	return cmp.Or(cmp.Compare(a.Pos.Filename, b.Pos.Filename), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
}
