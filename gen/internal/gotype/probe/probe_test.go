package probe_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/gotype/probe"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

const source = `-- api/api.go --
package api

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"sync"
)

var _ = Generated

type Kind struct {
	Size  uint8
	Lossy Lossy
}

type Lossy string

func (l Lossy) MarshalJSON() ([]byte, error) { return json.Marshal(strings.ToLower(string(l))) }

var hoard [][]byte

var replies = os.Stdout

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
	if how == "leave a helper" {
		// The helper ends when the probe's input is closed, and that takes a Wait for the probe.
		helper := exec.Command("cat")
		helper.Stdin, helper.Stdout = os.Stdin, replies
		if err := helper.Start(); err != nil {
			return err
		}
		os.Exit(4)
	}
	if how == "lock" {
		new(sync.Mutex).Unlock()
	}
	if how == "crash" {
		go panic("in a goroutine")
		select {}
	}
	return nil
}
`

func symbol(name string) probe.Symbol {
	return probe.Symbol{Package: fixture.ModulePath + "/api", Name: name}
}

func TestProbe(t *testing.T) {
	g := gomega.NewWithT(t)
	dir := fixture.Module(t, source)
	kind, parser := symbol("Kind"), symbol("Misbehave")
	opts := probe.Options{Kinds: []probe.Symbol{kind}, Functions: []probe.Symbol{parser}}
	opts.Go.Dir = dir
	_, err := probe.Build(t.Context(), opts)
	g.Expect(err).To(gomega.MatchError(probe.ErrCompile), "without the generated file")

	generated := filepath.Join(dir, "api", "generated.go")
	opts.Replaced = map[string][]byte{generated: []byte("package api\nconst Generated = 1\n")}
	for missing, reason := range map[probe.Symbol]string{
		symbol("Absent"): "undefined: Absent",
		{Package: fixture.ModulePath + "/absent", Name: "Parse"}: "/absent",
	} {
		wrong := opts
		wrong.Functions = []probe.Symbol{missing}
		_, err = probe.Build(t.Context(), wrong)
		blamed, _ := errors.AsType[*probe.SymbolError](err)
		g.Expect(blamed).NotTo(gomega.BeNil(), "%v", err)
		g.Expect(blamed.Symbol).To(gomega.Equal(missing))
		g.Expect(blamed.Reason).To(gomega.HaveSuffix(reason))
	}

	p, err := probe.Build(t.Context(), opts)
	g.Expect(err).To(gomega.Succeed())
	defer p.Close()
	ends := func(outcome probe.Outcome, message string) gomega.OmegaMatcher {
		return gomega.And(
			gomega.HaveField("Outcome", outcome), gomega.HaveField("Error", gomega.ContainSubstring(message)))
	}
	for how, want := range map[string]gomega.OmegaMatcher{
		"leave a helper": ends(probe.Panicked, "exit status 4"),

		"spin":  ends(probe.Hung, "does not return"),
		"hoard": ends(probe.Exhausted, "512 MiB"),
		"exit":  ends(probe.Panicked, "giving up"),
		"crash": ends(probe.Panicked, "panic: in a goroutine"),
		"lock":  ends(probe.Panicked, "fatal error: sync: unlock of unlocked mutex"),
	} {
		g.Expect(p.Parse(t.Context(), parser, how)).To(want, how)
		g.Expect(p.Decode(t.Context(), kind, []byte(`{"Size": 1}`))).
			To(gomega.Equal(probe.Result{Outcome: probe.OK, Encoded: []byte(`{"Size":1,"Lossy":""}`)}), "after %s", how)
	}

	field := func(name string) probe.Part { return probe.Part{Kind: kind, Steps: []string{name}} }
	g.Expect(p.Decode(t.Context(), kind, []byte(`{"Size": 256}`))).To(ends(probe.Refused, "field Kind.Size of"))
	g.Expect(p.DecodePart(t.Context(), field("Size"), []byte(`256`))).To(ends(probe.Refused, "Go value of type uint8"))
	g.Expect(p.DecodePart(t.Context(), field("Lossy"), []byte(`"A"`))).To(gomega.HaveField("Changed", true))
}
