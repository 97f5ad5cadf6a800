package plugin

import (
	"flag"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var update = flag.Bool("update", false, "rewrite the output shown in the plugin's page")

// shown matches a command in a console block, and the output below it.
var shown = regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`\n].*\n|\n)*)")

func TestThePageShowsRealOutput(t *testing.T) {
	const page = "docs/kubectl-overlay.md"
	g := NewWithT(t)
	t.Chdir(root)
	written, err := os.ReadFile(page)
	g.Expect(err).NotTo(HaveOccurred())
	commands := 0
	real := shown.ReplaceAllStringFunc(string(written), func(block string) string {
		commands++
		line := shown.FindStringSubmatch(block)[1]
		return "$ " + line + "\n" + runShown(t, line)
	})
	g.Expect(commands).To(BeNumerically(">=", 5))
	if *update {
		g.Expect(os.WriteFile(page, []byte(real), 0o600)).To(Succeed())
		return
	}
	g.Expect(string(written)).To(Equal(real), "run this test with -update")
}

// runShown runs a line of the page: the plugin, with at most a redirection or a head, or a kubectl apply.
func runShown(t *testing.T, line string) string {
	g := NewWithT(t)
	if paths, ok := strings.CutPrefix(line, "kubectl apply -f "); ok {
		for path := range strings.SplitSeq(strings.TrimSuffix(paths, " > /dev/null"), " -f ") {
			data, err := os.ReadFile(path)
			g.Expect(err).NotTo(HaveOccurred())
			for manifest := range strings.SplitSeq(string(data), "\n---\n") {
				cluster.Put(t, manifest)
			}
		}
		return ""
	}
	line, head := strings.CutSuffix(line, " | head -3")
	line, _, redirected := strings.Cut(line, " > ")
	g.Expect(line).To(HavePrefix("kubectl overlay "))
	r := run(t, "", strings.Fields(line)[2:]...)
	g.Expect(r.code).To(BeNumerically("<", 2), r.stderr)
	switch {
	case redirected:
		return r.stderr
	case head:
		return r.stderr + strings.Join(strings.SplitAfter(r.stdout, "\n")[:3], "")
	default:
		return r.stderr + r.stdout
	}
}
