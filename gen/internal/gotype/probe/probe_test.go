package probe_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const source = `-- api/api.go --
package api

import (
	"encoding/json"
	"os"
	"strings"
)

var _ = Generated

type Kind struct {
	Size  uint8
	Lossy Lossy
}

type Lossy string

func (l Lossy) MarshalJSON() ([]byte, error) { return json.Marshal(strings.ToLower(string(l))) }

var hoard [][]byte

func Misbehave(how string) error {
	for how == "spin" {
	}
	for how == "hoard" {
		hoard = append(hoard, make([]byte, 64<<20))
	}
	if how == "exit" {
		os.Stderr.WriteString("giving up\n")
		os.Exit(3)
	}
	if how == "crash" {
		go panic("in a goroutine")
		select {}
	}
	return nil
}
`

func TestProbe(t *testing.T) {
	dir := fixture.Module(t, source)
	symbol := func(name string) probe.Symbol { return probe.Symbol{Package: fixture.ModulePath + "/api", Name: name} }
	opts := probe.Options{Dir: dir, Kinds: []probe.Symbol{symbol("Kind")}, Parsers: []probe.Symbol{symbol("Misbehave")}}
	if _, err := probe.Build(t.Context(), opts); !errors.Is(err, probe.ErrCompile) {
		t.Fatalf("without the generated file: got %v, want ErrCompile", err)
	}
	opts.Overlay = map[string][]byte{filepath.Join(dir, "api", "generated.go"): []byte("package api\nconst Generated = 1\n")}
	p, err := probe.Build(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()

	for how, want := range map[string]probe.Result{
		"spin":  {Outcome: probe.Hung, Error: "does not return"},
		"hoard": {Outcome: probe.Exhausted, Error: "512 MiB"},
		"exit":  {Outcome: probe.Panicked, Error: "giving up"},
		"crash": {Outcome: probe.Panicked, Error: "panic: in a goroutine"},
	} {
		if got, err := p.Parse(t.Context(), symbol("Misbehave"), how); err != nil || got.Outcome != want.Outcome || !strings.Contains(got.Error, want.Error) {
			t.Errorf("%s: got %+v, %v", how, got, err)
		}
		if got, err := p.Decode(t.Context(), symbol("Kind"), []byte(`{"Size": 1}`)); err != nil || string(got.Encoded) != `{"Size":1,"Lossy":""}` || got.Changed {
			t.Errorf("after %s: got %+v, %v", how, got, err)
		}
	}
	if got, err := p.Decode(t.Context(), symbol("Kind"), []byte(`{"Size": 256}`)); err != nil || got.Outcome != probe.Refused {
		t.Errorf("an overflow: got %+v, %v", got, err)
	}
	if got, err := p.DecodePart(t.Context(), probe.Part{Kind: symbol("Kind"), Steps: []string{"Lossy"}}, []byte(`"A"`)); err != nil || !got.Changed {
		t.Errorf("a lossy encoder: got %+v, %v", got, err)
	}
}
