package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func (r result) ratio() float64 { return r.ours.cpu.Seconds() / r.stock.cpu.Seconds() }

// tables returns the results in Markdown, as docs/performance.md has them.
func tables(results []result, generateOnly bool) string {
	var b strings.Builder
	row := func(cells ...string) { b.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	header := func(cells ...string) {
		b.WriteString("\n")
		row(cells...)
		b.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
	}

	header("API", "controller-gen's CPU", "crdsmith's", "Ratio", "controller-gen's memory", "crdsmith's")
	var ratios []float64
	for _, r := range results {
		row(r.name+" "+r.version, seconds(r.stock.cpu), seconds(r.ours.cpu), fmt.Sprintf("%.1f", r.ratio()),
			megabytes(r.stock.memory), megabytes(r.ours.memory))
		ratios = append(ratios, r.ratio())
	}
	slices.Sort(ratios)
	median := (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
	fmt.Fprintf(&b, "\nThe ratio is %.1f in the median, %.1f at best and %.1f at worst.\n",
		median, ratios[0], ratios[len(ratios)-1])

	header("API", "controller-gen's CRDs", "crdsmith's", "Clients", "Suite", "Pages")
	for _, r := range results {
		cells := []string{r.name}
		for _, size := range r.sizes {
			cells = append(cells, fmt.Sprintf("%d KB", size/1000))
		}
		row(cells...)
	}
	if generateOnly {
		return b.String()
	}

	header("API", "Suite on a server", "Its CPU", "`mutate`", "Its CPU", "Mutants", "Survivors")
	for _, r := range results {
		row(r.name, seconds(r.suite.wall), seconds(r.suite.cpu), seconds(r.mutate.wall), seconds(r.mutate.cpu),
			fmt.Sprint(r.mutants), fmt.Sprint(r.survivors))
	}
	return b.String()
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func megabytes(n int64) string { return fmt.Sprintf("%d MB", n/1e6) }
