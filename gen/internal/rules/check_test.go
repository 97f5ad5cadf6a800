package rules

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// standalone returns a module that knows nothing of crdsmith, but for a crdsmith.yaml in the archive.
func standalone(t testing.TB, archive string) string {
	t.Helper()
	dir := fixture.Module(t, archive)
	fixture.Write(t, dir, "go.mod", regexp.MustCompile(`(?m)^.*/crdsmith .*$`).ReplaceAllString(fixture.Read(t, dir, "go.mod"), ""))
	if !strings.Contains(archive, "-- "+config.FileName+" --") {
		if err := os.Remove(filepath.Join(dir, config.FileName)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func run(t testing.TB, req Request) *report.Report {
	t.Helper()
	r, err := Packages(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func tree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if files[name] = ""; err == nil && !d.IsDir() {
			files[name] = fixture.Read(t, dir, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// expect compares findings with lines of a severity, a rule, a path and perhaps a value.
func expect(t *testing.T, findings []report.Finding, want string) {
	t.Helper()
	var got, wanted []string
	for _, f := range findings {
		if len(f.Value) > 44 {
			f.Value = fmt.Sprintf("(%d characters)", len(f.Value))
		}
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(f.Severity, " ", f.Rule, " ", f.Path, " ", f.Value)), " "))
	}
	for line := range strings.Lines(strings.TrimSpace(want)) {
		wanted = append(wanted, strings.Join(strings.Fields(line), " "))
	}
	slices.Sort(got)
	slices.Sort(wanted)
	if diff := cmp.Diff(strings.Join(wanted, "\n"), strings.Join(got, "\n")); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func fieldAt(t *testing.T, r *report.Report, path string) report.Field {
	t.Helper()
	i := slices.IndexFunc(r.Fields, func(f report.Field) bool { return f.Path == path })
	if i < 0 {
		t.Fatalf("no verdict on %s", path)
	}
	return r.Fields[i]
}

const faults = `
	error   poison     spec.custom.listed               Sometimes
	error   poison     spec.custom.opaque               1w
	error   poison     status.seen                      2024-01-01T00:00:00Z
	error   poison     spec.poison.old                  1hr
	error   poison     spec.poison.corrected            2562048h
	error   poison     spec.poison.summed               (158 characters)
	error   poison     spec.poison.formatted            1hr
	error   poison     spec.poison.durations[*]         1hr
	error   poison     spec.poison.amount               1e1.5
	error   poison     spec.poison.tiny                 1e-999999999
	error   poison     spec.poison.limits[*]            1e1.5
	error   poison     spec.poison.taints[*].timeAdded  2024-01-01t00:00:00z
	error   poison     spec.poison.unsigned             -1
	error   poison     spec.poison.small                128
	error   poison     spec.poison.stepped              66000
	error   poison     spec.poison.count                2147483648
	error   poison     spec.poison.port                 2147483648
	error   poison     spec.poison.ratio                1e+39
	error   poison     spec.poison.blob                 abc
	error   poison     spec.poison.mistyped             0.5
	error   poison     spec.poison.loose                {"min":"a"}
	error   poison     spec.custom.panics
	error   poison     spec.custom.byShard              1hr
	error   poison     spec.custom.window.hours         -1
	error   unparsable spec.unparsable.schedule         a b c d e
	error   unparsable spec.unparsable.price            (309 characters)
	error   unparsable spec.unparsable.capacity         1 h
	error   round-trip status.seen                      0001-01-01T00:00:00.000000Z
	error   round-trip spec.poison.summed               1h99999h
	error   round-trip spec.poison.amount               1000E
	error   round-trip spec.poison.tiny                 1e-1
	error   round-trip spec.poison.limits[*]            1000E
	error   round-trip spec.poison.taints[*].timeAdded  0001-01-01T00:00:00Z
	error   round-trip spec.trip.hours                  4h
	error   round-trip spec.trip.enabled                false
	error   round-trip spec.trip.name
	error   round-trip spec.trip.items                  []
	error   round-trip spec.trip.nested.target
	error   round-trip spec.trip.frozen.timeout         90s
	error   round-trip spec.trip.frozen.note
	error   cel-error  spec.rules.requirements          [{"operator":"In"}]
	error   cel-error  spec.rules.requirements          [{"operator":"Gt","values":["a"]}]
	error   cel-error  spec.rules.limits                {"min":1}
	error   cel-error  spec.rules.pinned                {"min":1}
	error   cel-error  spec.rules.digits                9223372036854775808
	error   pattern    spec.poison.old                  1hr
	warning round-trip spec.poison.formatted            4h
	warning round-trip spec.poison.durations[*]         4h
	warning pattern    spec.rules.switch                ona
	warning pattern    spec.rules.colours`

func TestFaults(t *testing.T) {
	req := Request{Dir: standalone(t, fixture.Read(t, "testdata", "faults.txtar"))}
	before := tree(t, req.Dir)
	r := run(t, req)
	expect(t, r.Findings, faults)
	if diff := cmp.Diff(before, tree(t, req.Dir)); diff != "" {
		t.Errorf("the check changed the module:\n%s", diff)
	}

	t.Run("verdicts", func(t *testing.T) {
		for _, f := range r.Fields {
			if strings.HasPrefix(f.Path, "spec.safe.") && f.Path != "spec.safe.tooLarge" && f.Verdict != report.Proved {
				t.Errorf("%s is %s: %s", f.Path, f.Verdict, f.Reason)
			}
		}
		for path, reason := range map[string]string{"spec.safe.tooLarge": "more than 50000 states", "spec.custom.bounded": "custom code"} {
			if f := fieldAt(t, r, path); f.Verdict != report.Tested || f.Tried == 0 || !strings.Contains(f.Reason, reason) {
				t.Errorf("got %+v, want it tested for the reason %q", f, reason)
			}
		}
		for _, f := range r.Findings {
			if (f.Rule == report.Poison || f.Rule == report.Unparsable) && fieldAt(t, r, f.Path).Verdict != report.Unsafe {
				t.Errorf("%s has a witness, but is not unsafe", f.Path)
			}
		}
	})
	t.Run("text", func(t *testing.T) {
		var out bytes.Buffer
		if err := r.WriteText(&out, false); err != nil {
			t.Fatal(err)
		}
		for _, want := range []string{
			"| Amount *resource.Quantity", "amount: \"1e1.5\"", "quantities must match the regular expression",
			"does not return within 1s", "panic: runtime error: index out of range", "is admitted before Kubernetes 1.36", " proved, ",
		} {
			if !strings.Contains(out.String(), want) {
				t.Errorf("the text lacks %q", want)
			}
		}
		if n := strings.Count(out.String(), `"1e1.5" is admitted`); n != 1 {
			t.Errorf("the quantity fields are described %d times, want once", n)
		}
	})
	t.Run("on a real apiserver", func(t *testing.T) { confirm(t, req, r) })
	t.Run("fixes", func(t *testing.T) { testFixes(t, req, r) })
}

func TestInstallAndWaivers(t *testing.T) {
	req := Request{Dir: standalone(t, fixture.Read(t, "testdata", "install.txtar"))}
	r := run(t, req)
	const unmendable = `
		error install spec.missing
		error install spec.signature`
	expect(t, r.Findings, unmendable+`
		error install
		error install spec
		error install spec.speed
		error install spec.unique`)
	for _, f := range r.Findings {
		if f.Pos.Line == 0 || f.Fix == "" {
			t.Errorf("no position or no fix: %+v", f)
		}
	}
	apply(t, r.Findings)
	r = run(t, req)
	expect(t, r.Findings, unmendable+`
		warning waiver spec.gone
		warning waiver spec.mended`)
	expect(t, r.Waived, `
		error poison spec.legacy.size -1
		error poison spec.waived[*]   -1`)
}

func TestGivenCRDs(t *testing.T) {
	dir := standalone(t, fixture.Widget(`
	Values []string ´json:"values,omitempty"´
	Count *int32 ´json:"count,omitempty"´`, "")+`
-- crds/widgets.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                values: {type: array, items: {type: string}, pattern: "^[a-z]+$", maxLength: 63}
                count: {type: integer, format: int32}
                forgotten: {type: string}
`)
	req := Request{Dir: dir, CRDs: filepath.Join(dir, "crds"), MinKubernetesVersion: "1.36"}
	r := run(t, req)
	expect(t, r.Findings, `
		error   round-trip spec.forgotten a
		warning pattern    spec.values    not valid!`)
	if f := fieldAt(t, r, "spec.count"); f.Verdict != report.Proved {
		t.Errorf("format: int32 should prove the field from Kubernetes 1.36 on: %+v", f)
	}
	if advice := r.Findings[1].Advice; !strings.Contains(advice, "widgets.yaml:20:") {
		t.Errorf("got %q, want the line of the CRD", advice)
	}
}

func TestHardenedDurationsAreProved(t *testing.T) {
	dir := fixture.Module(t, fixture.Widget(`
	Plain *metav1.Duration ´json:"plain,omitempty"´
	List []metav1.Duration ´json:"list,omitempty"´
	// +crdsmith:format=wholeDuration
	// +crdsmith:parser=time.ParseDuration
	Whole string ´json:"whole,omitempty"´
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1m')"
	Interval *metav1.Duration ´json:"interval,omitempty"´
	Span *Span ´json:"span,omitempty"´`, `
// +kubebuilder:validation:XValidation:rule="duration(self.min) <= duration(self.max)"
type Span struct {
	Min metav1.Duration ´json:"min"´
	Max metav1.Duration ´json:"max"´
}`))
	r := run(t, Request{Dir: dir})
	expect(t, slices.DeleteFunc(r.Findings, func(f report.Finding) bool { return f.Severity == report.Warning }), "")
	for _, path := range []string{"plain", "list[*]", "whole", "interval", "span.min", "span.max"} {
		if field := fieldAt(t, r, "spec."+path); field.Verdict != report.Proved {
			t.Errorf("%s is %s: %s", path, field.Verdict, field.Reason)
		}
	}
}

func TestLongWitnessesAreCutDown(t *testing.T) {
	dir := standalone(t, fixture.Widget(`
	// +kubebuilder:validation:Format=ipv4
	// +crdsmith:parser=net/netip.ParseAddr
	Address string ´json:"address,omitempty"´
	Share *Percent ´json:"share,omitempty"´`, `
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:Pattern=´^0*[0-9]%$´
type Percent struct{ Digit byte ´json:"-"´ }

func (p *Percent) UnmarshalText(text []byte) error { p.Digit = text[len(text)-2]; return nil }
func (p Percent) MarshalText() ([]byte, error) { return []byte{p.Digit, '%'}, nil }`))
	expect(t, run(t, Request{Dir: dir}).Findings, `
		error   unparsable spec.address 00.0.0.0
		warning round-trip spec.share   01%`)
}

func TestOwnAPIIsClean(t *testing.T) {
	r := run(t, Request{Dir: filepath.Clean(fixture.Root())})
	// The one waiver is for a NodeClaim's Gt with text that is no number, which is refused either way.
	if s := r.Summary(); s.Errors > 0 || s.Waived > 1 || s.Unsafe > 0 || s.Proved == 0 {
		t.Errorf("%s\n%s", s, r.Findings.Described())
	}
	for _, f := range r.Fields {
		// Only a decoder or a parser of our own may go without a proof.
		if f.Verdict != report.Proved && !regexp.MustCompile(`^(scalar\.|github\.com/crdsmith/crdsmith/)`).MatchString(f.Reason) {
			t.Errorf("%s is %s: %s", f.Label(), f.Verdict, f.Reason)
		}
	}
}
