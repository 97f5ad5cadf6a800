package all

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/crdsmith/crdsmith/gen/internal/rules"
)

var update = flag.Bool("update", false, "write the table of rules into docs/check.md")

func TestDocsTable(t *testing.T) {
	g := gomega.NewWithT(t)
	const file, header = "../../../../docs/check.md", "| Rule | Finds | Examples |\n|---|---|---|\n"
	cell := strings.NewReplacer("|", `\|`).Replace
	table := header
	for _, rule := range Rules {
		table += fmt.Sprintf("| `%s` | %s | %s |\n", rule.Name, cell(rule.Summary), cell(rule.Examples))
	}

	page, err := os.ReadFile(file)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	present := regexp.MustCompile(regexp.QuoteMeta(header) + `(\|.*\n)*`).FindString(string(page))
	g.Expect(present).NotTo(gomega.BeEmpty(), "the page has no table of rules")
	if *update {
		updated := strings.Replace(string(page), present, table, 1)
		g.Expect(os.WriteFile(file, []byte(updated), 0o644)).To(gomega.Succeed())
		return
	}
	g.Expect(present).To(gomega.Equal(table), "run make generate")
}

func TestEachRuleIsComplete(t *testing.T) {
	g := gomega.NewWithT(t)
	var names []string
	for _, rule := range Rules {
		g.Expect(rule.Name).To(gomega.MatchRegexp(`^[a-z]+(-[a-z]+)*$`))
		g.Expect(names).NotTo(gomega.ContainElement(rule.Name))
		names = append(names, rule.Name)
		g.Expect(rule.Summary).To(gomega.HaveSuffix("."), rule.Name)
		g.Expect(rule.Examples).NotTo(gomega.BeEmpty(), rule.Name)
		if rule != rules.UnusedWaiver {
			g.Expect(rule.Run).NotTo(gomega.BeNil(), rule.Name)
			fixtures := filepath.Join("..", strings.ReplaceAll(rule.Name, "-", ""), "testdata", "*.go")
			g.Expect(filepath.Glob(fixtures)).NotTo(gomega.BeEmpty(), fixtures)
		}
	}
}
