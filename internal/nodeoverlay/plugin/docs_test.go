package plugin

import (
	"cmp"
	"flag"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

var update = flag.Bool("update", false, "rewrite the output shown in the pages")

// shown matches a command in a console block, and the output below it.
var shown = regexp.MustCompile("(?m)^\\$ (.*)\n((?:[^$`\n].*\n|\n)*)")

func TestThePagesShowRealOutput(t *testing.T) {
	t.Chdir(root)
	// Each page is run from a heading up to the next that matches, or to its end.
	for page, section := range map[string]*regexp.Regexp{
		"docs/kubectl-overlay.md": regexp.MustCompile(`(?s)^.*`),
		"docs/overlays.md":        regexp.MustCompile(`(?s)\n## Recipes for stock Karpenter\n.*?\n## `),
	} {
		t.Run(page, func(t *testing.T) {
			g := gomega.NewWithT(t)
			written, err := os.ReadFile(page)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			sh := shell{t: t, saved: map[string]string{}}
			real := section.ReplaceAllStringFunc(string(written), func(text string) string {
				return shown.ReplaceAllStringFunc(text, sh.runBlock)
			})
			g.Expect(sh.commands).To(gomega.BeNumerically(">=", 5))
			if *update {
				g.Expect(os.WriteFile(page, []byte(real), 0o600)).To(gomega.Succeed())
				return
			}
			g.Expect(string(written)).To(gomega.Equal(real), "run this test with -update")
		})
	}
}

// shell runs the lines of a page: cat, kubectl apply, or the plugin with at most a redirection or a head.
type shell struct {
	t        *testing.T
	commands int
	// saved has the path of each file that a redirection has written.
	saved map[string]string
}

func (sh *shell) runBlock(block string) string {
	sh.commands++
	line := shown.FindStringSubmatch(block)[1]
	return "$ " + line + "\n" + sh.run(line)
}

func (sh *shell) read(path string) string {
	data, err := os.ReadFile(cmp.Or(sh.saved[path], path))
	gomega.NewWithT(sh.t).Expect(err).NotTo(gomega.HaveOccurred())
	return string(data)
}

func (sh *shell) run(line string) string {
	line, lines, cut := strings.Cut(line, " | head -")
	line, target, redirected := strings.Cut(line, " > ")
	stdout, stderr := sh.command(strings.Fields(line))
	switch {
	case redirected:
		sh.saved[target] = write(sh.t, sh.t.TempDir(), "out", stdout)
		return stderr
	case cut:
		n, err := strconv.Atoi(lines)
		gomega.NewWithT(sh.t).Expect(err).NotTo(gomega.HaveOccurred())
		return stderr + strings.Join(strings.SplitAfter(stdout, "\n")[:n], "")
	default:
		return stderr + stdout
	}
}

func (sh *shell) command(words []string) (stdout, stderr string) {
	g := gomega.NewWithT(sh.t)
	switch {
	case words[0] == "cat":
		return sh.read(words[1]), ""
	case words[1] == "apply":
		for flag := range slices.Chunk(words[2:], 2) {
			for manifest := range strings.SplitSeq(sh.read(flag[1]), "\n---\n") {
				cluster.Put(sh.t, manifest)
			}
		}
		return "", ""
	}
	g.Expect(words[:2]).To(gomega.HaveExactElements("kubectl", "overlay"))
	for i, word := range words {
		words[i] = cmp.Or(sh.saved[word], word)
	}
	r := run(sh.t, "", words[2:]...)
	if slices.Contains(words, "--strict") {
		g.Expect(r.code).To(gomega.BeZero(), r.stdout)
	}
	g.Expect(r.code).To(gomega.BeNumerically("<", 2), r.stderr)
	return r.stdout, r.stderr
}
