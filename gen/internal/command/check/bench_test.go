package check

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/config"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
)

// part has ten leaves. Its bounds, patterns and rule differ from part to part, so that little work
// carries over. Without hardening, five of the leaves are unsafe.
const part = `
// +kubebuilder:validation:XValidation:rule="!has(self.size) || !has(self.name) || self.size < %[1]d"
type Part%[1]d struct {
	// +kubebuilder:validation:Pattern=´^p%[1]d-[a-z]{1,20}$´
	Name string ´json:"name,omitempty"´
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=%[1]d
	Size *int32 ´json:"size,omitempty"´
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=´^([0-9]+(h|m|s)|%[1]dms)+$´
	Every   *metav1.Duration    ´json:"every,omitempty"´
	Memory  *resource.Quantity  ´json:"memory,omitempty"´
	Since   *metav1.Time        ´json:"since,omitempty"´
	Port    *intstr.IntOrString ´json:"port,omitempty"´
	Retries *uint16             ´json:"retries,omitempty"´
	Tags    []string            ´json:"tags,omitempty"´
	Labels  map[string]string   ´json:"labels,omitempty"´
	On      bool                ´json:"on,omitempty"´
}
`

// wide returns a module with one kind, whose spec has all the parts side by side.
func wide(b *testing.B, leaves int) string {
	var fields, parts strings.Builder
	for i := 1; i <= leaves/10; i++ {
		fmt.Fprintf(&fields, "\tPart%d *Part%[1]d ´json:\"part%[1]d,omitempty\"´\n", i)
		fmt.Fprintf(&parts, part, i)
	}
	return standalone(b, fixture.Widget(fields.String(), parts.String()))
}

// BenchmarkCheck times the whole command in a new process each time, with a warm build cache.
func BenchmarkCheck(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "crdsmith.exe")
	fixture.Go(b, fixture.Root(), "build", "-o", binary, "./cmd/crdsmith")
	measure := func(b *testing.B, dir string) {
		var summary report.Summary
		once := func() (cpuSeconds float64) {
			cmd := exec.CommandContext(b.Context(), binary, "check", "-o", "json")
			cmd.Dir = dir
			out, runErr := cmd.Output()
			if err := json.Unmarshal(out, &struct{ Summary *report.Summary }{&summary}); err != nil {
				b.Fatal(runErr, err)
			}
			return (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
		}
		once()
		var cpu float64
		for b.Loop() {
			cpu += once()
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
		b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
		b.ReportMetric(float64(summary.Proved+summary.Tested+summary.Unsafe), "fields")
		b.ReportMetric(float64(summary.Errors), "errors")
	}
	b.Run("own", func(b *testing.B) { measure(b, fixture.Root()) })
	for _, leaves := range []int{500, 5000} {
		b.Run(fmt.Sprintf("stock/%d", leaves), func(b *testing.B) { measure(b, wide(b, leaves)) })
		b.Run(fmt.Sprintf("hardened/%d", leaves), func(b *testing.B) {
			dir := wide(b, leaves)
			fixture.Write(b, dir, config.FileName, "packages: [./api/...]\n")
			measure(b, dir)
		})
	}
}
