package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/overlay/catalog"
)

const (
	aws          = "karpenter.k8s.aws/instance-"
	zone         = "topology.kubernetes.io/zone"
	capacityType = "karpenter.sh/capacity-type"
)

// build returns the folder of a newly built plugin.
func build(t testing.TB) string {
	dir := t.TempDir()
	out, err := exec.Command("go", "build", "-o", dir, ".").CombinedOutput()
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred(), string(out))
	return dir
}

// BenchmarkPreview times the whole process, from its start. CATALOG names a real catalog.
// The cases with 100 pools show that ten times the output takes no more memory.
func BenchmarkPreview(b *testing.B) {
	g := gomega.NewWithT(b)
	dir := build(b)
	path := os.Getenv("CATALOG")
	if path == "" {
		path = filepath.Join(dir, "catalog.json")
		var out strings.Builder
		g.Expect(syntheticCatalog().Write(&out)).To(gomega.Succeed())
		g.Expect(os.WriteFile(path, []byte(out.String()), 0o600)).To(gomega.Succeed())
	}
	file, err := catalog.ReadFile(path)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, c := range []struct {
		format string
		pools  int
	}{{"table", 10}, {"json", 10}, {"csv", 10}, {"json", 100}, {"csv", 100}} {
		b.Run(fmt.Sprintf("%s/pools=%d", c.format, c.pools), func(b *testing.B) {
			g := gomega.NewWithT(b)
			input := filepath.Join(dir, "manifests.yaml")
			g.Expect(os.WriteFile(input, []byte(manifests(file, c.pools, 200)), 0o600)).To(gomega.Succeed())
			var out sink
			for b.Loop() {
				cmd := exec.Command(filepath.Join(dir, "kubectl-overlay"), "preview", "-f", input, "--catalog", path,
					"-o", c.format)
				var stderr strings.Builder
				out = sink{cmd: cmd}
				cmd.Stdout, cmd.Stderr = &out, &stderr
				_ = cmd.Run()
				g.Expect(cmd.ProcessState.ExitCode()).To(gomega.Equal(1), "some overlays conflict: %s", &stderr)
				g.Expect(stderr.String()).NotTo(gomega.ContainSubstring("manifests.yaml"), "all are valid")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
			b.ReportMetric(float64(out.size)/1e6, "output-MB")
			if out.peakKiB > 0 {
				b.ReportMetric(float64(out.peakKiB)*1024/1e6, "peak-RSS-MB")
			}
		})
	}
}

// sink counts output. On Linux it also reads the writer's peak memory at each
// mebibyte; the figure that the system gives at exit includes the parent's.
type sink struct {
	cmd           *exec.Cmd
	size, peakKiB int
}

func (s *sink) Write(p []byte) (int, error) {
	before := s.size >> 20
	if s.size += len(p); s.size>>20 > before {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
		if _, peak, ok := strings.Cut(string(status), "VmHWM:"); ok {
			_, _ = fmt.Sscan(peak, &s.peakKiB)
		}
	}
	return len(p), nil
}

// syntheticCatalog has the size and shape of AWS's for one region.
func syntheticCatalog() *catalog.File {
	rng, file := rand.New(rand.NewPCG(1, 1)), &catalog.File{}
	for i := range 1345 {
		family, cpu := fmt.Sprintf("%c%dx%d", "cmr"[i/8%3], 3+i/8%6, i/8), 2<<(i%8)
		t := catalog.InstanceType{
			Name: fmt.Sprintf("%s.%dxlarge", family, cpu),
			Capacity: map[string]string{"cpu": fmt.Sprint(cpu), "memory": fmt.Sprint(4*cpu, "Gi"), "pods": "110",
				"ephemeral-storage": "17Gi"},
		}
		t.Labels = catalog.Labels{
			"node.kubernetes.io/instance-type": {t.Name}, "kubernetes.io/os": {"linux"},
			"kubernetes.io/arch": {[]string{"amd64", "arm64"}[i/8%2]},
			aws + "family":       {family}, aws + "category": {family[:1]}, aws + "generation": {family[1:2]},
			aws + "cpu": {fmt.Sprint(cpu)},
		}
		for label := range 10 {
			t.Labels[fmt.Sprint(aws, "other-property-", label)] = catalog.Values{fmt.Sprint(rng.IntN(20))}
		}
		price := float64(cpu*(300+rng.IntN(300))) / 1e4
		for _, z := range "abcd" {
			for i, kind := range []string{"on-demand", "spot"} {
				labels := catalog.Labels{zone: {"us-east-1" + string(z)}, capacityType: {kind}}
				t.Offerings = append(t.Offerings,
					catalog.Offering{Labels: labels, Price: price / float64(1+i), Available: true})
			}
		}
		file.InstanceTypes = append(file.InstanceTypes, t)
	}
	return file
}

// manifests mixes narrow and match-all overlays. Some conflict, are hidden, are misspelt or depart from
// stock Karpenter, so that every warning is worked out.
func manifests(file *catalog.File, pools, overlays int) string {
	rng := rand.New(rand.NewPCG(2, 2))
	in := func(key, value string) string {
		return fmt.Sprintf("{key: %s, operator: In, values: [%q]}", key, value)
	}
	var out strings.Builder
	for i := range pools {
		fmt.Fprintf(&out, `---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: pool-%d}
spec:
  template:
    metadata: {labels: {example.com/team: team-%d}}
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements: [%s, %s, {key: %sgeneration, operator: Gt, values: ["2"]}]
`, i, i%4, in(capacityType, []string{"on-demand", "spot"}[i%2]), in(aws+"category", "cmr"[i%3:i%3+1]), aws)
	}
	for i := range overlays {
		t := file.InstanceTypes[rng.IntN(len(file.InstanceTypes))]
		family := in(aws+"family", t.Labels[aws+"family"][0])
		requirements := []string{
			family,
			family + ", " + in(capacityType, "spot"),
			family + ", " + in("example.com/team", fmt.Sprint("team-", i%4)),
			in("node.kubernetes.io/instance-type", t.Name),
			in("node.kubernetes.io/instance-type", t.Name) + ", " + in(zone, "us-east-1a"),
			in(aws+"category", t.Labels[aws+"category"][0]) + ", {key: " + aws + `cpu, operator: Gt, values: ["16"]}`,
			in(zone, "us-east-1b") + ", " + in(capacityType, "spot"),
			family + ", " + in(capacityType, "on-demand"),
			in("node.kubernetes.io/instance-type", t.Name+"e"),
			"",
		}[i%10]
		effect := fmt.Sprintf(`priceAdjustment: "-%d%%"`, 1+rng.IntN(5))
		if i%7 == 0 {
			effect = fmt.Sprintf("capacity: {example.com/device-%d: %d}", rng.IntN(3), 1+rng.IntN(2))
		}
		weight := 20 + rng.IntN(40)
		if requirements == "" {
			weight = 1 + rng.IntN(25)
		}
		fmt.Fprintf(&out,
			"---\napiVersion: karpenter.sh/v1alpha1\nkind: NodeOverlay\nmetadata: {name: overlay-%d}\n"+
				"spec:\n  weight: %d\n  requirements: [%s]\n  %s\n",
			i, weight, requirements, effect)
	}
	return out.String()
}
