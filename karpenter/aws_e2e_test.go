//go:build e2e

package karpenter

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

const (
	awsModule  = "github.com/aws/karpenter-provider-aws@v1.14.1"
	rootModule = "github.com/crdsmith/crdsmith"
)

// TestLongInsideAWSProvider makes the edits of docs/providers.md in a copy of
// AWS's provider, and runs testdata/aws there, on that provider's own fakes.
func TestLongInsideAWSProvider(t *testing.T) {
	g := gomega.NewWithT(t)
	root := must(filepath.Abs(".."))
	dir := copyOfAWSProvider(t, root)
	requireAdapter(t, dir, root)
	applyDocumentedEdits(t, dir, filepath.Join(root, "docs", "providers.md"))
	check(t, os.CopyFS(filepath.Join(dir, "overlaytest"), os.DirFS(filepath.Join("testdata", "aws"))))

	if os.Getenv("EC2_INSTANCE_TYPES") == "" {
		beside := filepath.Join(root, "..", "shared", "data", "aws", "describe-instance-types-us-east-1.json.gz")
		if _, err := os.Stat(beside); err == nil {
			t.Setenv("EC2_INSTANCE_TYPES", beside)
		}
	}
	// This compiles the edited main without linking it. It is never run, since it would load AWS's configuration.
	goIn(t, dir, "list", "-mod=mod", "-export", "./cmd/controller")
	out := goIn(t, dir, "test", "-mod=mod", "-count=1", "-vet=off", "-v", "./overlaytest")
	t.Log(out)
	g.Expect(out).To(gomega.ContainSubstring("--- PASS: TestOverlays "))
}

// goIn runs the go command with none of AWS's variables, and returns its output.
func goIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "AWS_") })
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

// copyOfAWSProvider uses one folder for each checkout, since the build cache knows packages by their path.
func copyOfAWSProvider(t *testing.T, root string) string {
	t.Helper()
	var module struct{ Dir string }
	check(t, json.Unmarshal([]byte(goIn(t, t.TempDir(), "mod", "download", "-json", awsModule)), &module))
	checkout := sha256.Sum256([]byte(root))
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("crdsmith-aws-%x", checkout[:6]))
	check(t, os.RemoveAll(dir))
	check(t, os.Mkdir(dir, 0o700))
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.CopyFS(dir, os.DirFS(module.Dir)))
	return dir
}

// requireAdapter adds this checkout to the provider's go.mod, with every library
// at the version that this module has, so that the two share compiled packages.
func requireAdapter(t *testing.T, dir, root string) {
	t.Helper()
	var ours struct {
		Require []struct{ Path, Version string }
	}
	check(t, json.Unmarshal([]byte(goIn(t, ".", "mod", "edit", "-json")), &ours))
	edit := []string{
		"mod", "edit", "-require=" + rootModule + "/karpenter@v0.0.0",
		"-replace=" + rootModule + "=" + root,
		"-replace=" + rootModule + "/karpenter=" + filepath.Join(root, "karpenter"),
	}
	for _, r := range ours.Require {
		edit = append(edit, "-require="+r.Path+"@"+r.Version)
	}
	goIn(t, dir, edit...)
	sums := filepath.Join(dir, "go.sum")
	check(t, os.WriteFile(sums, slices.Concat(must(os.ReadFile(sums)), must(os.ReadFile("go.sum"))), 0o600))
}

// documentedDiff finds a block of the form "```diff", "--- FILE", and hunks with a line "@@" between them.
var documentedDiff = regexp.MustCompile("(?s)```diff\n--- (\\S+)\n(.*?)```")

func applyDocumentedEdits(t *testing.T, dir, page string) {
	t.Helper()
	g := gomega.NewWithT(t)
	diffs := documentedDiff.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1)
	g.Expect(diffs).NotTo(gomega.BeEmpty())
	for _, diff := range diffs {
		path := filepath.Join(dir, diff[1])
		source := string(must(os.ReadFile(path)))
		for hunk := range strings.SplitSeq(diff[2], "@@\n") {
			before, after := sidesOf(hunk)
			g.Expect(before.FindAllString(source, -1)).To(gomega.HaveLen(1), "in %s:\n%s", diff[1], hunk)
			source = before.ReplaceAllLiteralString(source, after)
		}
		check(t, os.WriteFile(path, []byte(source), 0o600))
	}
}

// sidesOf returns what a hunk matches and what it leaves. A removed line "..." stands for any lines.
func sidesOf(hunk string) (before *regexp.Regexp, after string) {
	pattern := "(?ms)^"
	for line := range strings.Lines(hunk) {
		mark, text := line[0], line[1:]
		if mark != '-' {
			after += text
		}
		switch {
		case mark == '-' && strings.TrimSpace(text) == "...":
			pattern += ".*?^"
		case mark != '+':
			pattern += regexp.QuoteMeta(text)
		}
	}
	return regexp.MustCompile(pattern), after
}
