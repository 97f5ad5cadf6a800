package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Stale is the Rule of the errors that one run of generate mends together. A few tell as much as all.
const Stale = "stale"

// Brief cuts l down to what prints in some lines, and says how many findings it leaves out. Errors stay whatever room
// they take, unless they are Stale. Each sort of finding gets a turn before any gets another, so that many of one sort
// do not hide the rest.
func (l List) Brief(lines int) (brief List, omitted int) {
	var optional List
	for _, f := range l.Sorted() {
		if f.Severity == Error && f.Rule != Stale {
			brief = append(brief, f)
			lines -= f.height()
		} else {
			optional = append(optional, f)
		}
	}
	slices.SortStableFunc(optional, func(a, b Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	sorts := optional.GroupBy(func(f Finding) string { return cmp.Or(f.Sort, f.Cause, f.Message) })
	shown := make([]int, len(sorts))
	for grew := true; grew; {
		grew = false
		for i, same := range sorts {
			if shown[i] < len(same) && same[shown[i]].height() <= lines {
				lines -= same[shown[i]].height()
				shown[i]++
				grew = true
			}
		}
	}
	for i, same := range sorts {
		brief = append(brief, same[:shown[i]]...)
		rest := len(same) - shown[i]
		omitted += rest
		if rest > 0 && shown[i] > 0 {
			brief[len(brief)-1].extendHeadline(fmt.Sprintf(" (and %d more like it)", rest))
		}
	}
	return brief, omitted
}

func (f Finding) height() int { return strings.Count(f.Message, "\n") + 1 }

func (f *Finding) extendHeadline(words string) {
	end := strings.IndexByte(f.Message+"\n", '\n')
	f.Message = f.Message[:end] + words + f.Message[end:]
}
