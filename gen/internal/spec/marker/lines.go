package marker

import (
	"errors"
	"go/ast"
	"go/token"
	"regexp"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report"
)

// A marker goes on in the next line of its comment if it is unfinished: between two arguments, or within the quotes
// of a CEL rule. These three lines are one marker.
//
//	+kubebuilder:validation:XValidation:
//	  rule=`self.min <= self.max &&
//	    self.max < 10`,message="bad range"

var (
	argumentStart = regexp.MustCompile(`^,?\w+=`)
	// markerStart tells a marker from a line of a sum, which may start with a plus sign too.
	markerStart = regexp.MustCompile(`^\+([\w-]+[:=]|optional$|required$)`)
	// closedQuotes matches a text in which each quoted argument ends.
	closedQuotes = regexp.MustCompile("^([^\"`]|`[^`]*`|\"([^\"\\\\]|\\\\.)*\")*$")
	celComment   = regexp.MustCompile(`(^|\s)//`)
	// prose matches a line that starts with a plus sign, and yet cannot be a marker.
	prose = regexp.MustCompile(`^\+(\PL|$)`)
	// lostPlus matches a comment that would be a marker if a plus sign stood right before its name.
	lostPlus = regexp.MustCompile(`^//\s*(?:\+\s+)?((?:kubebuilder|crdsmith|k8s):\S.*)|^//\s*\+\s+(optional|required)$`)
)

// joined is a marker over several lines.
type joined struct {
	text string
	pos  token.Position
	// rest are the lines after the first.
	rest []*ast.Comment
}

// joinLines finds the markers of a comment that take several lines.
func (x *Index) joinLines(group *ast.CommentGroup) {
	for i, c := range group.List {
		markerText, pos, ok := x.textOf(c)
		ours := strings.HasPrefix(markerText, "+"+Prefix)
		if !ok || !ours && !strings.HasPrefix(markerText, "+kubebuilder:") {
			continue
		}
		whole := join(markerText, group.List[i+1:])
		if len(whole.rest) == 0 || lookup(whole.text) == nil {
			continue
		}
		whole.pos = pos
		x.joined[c] = whole
		x.rewrites[c] = "// " + whole.text
		for _, line := range whole.rest {
			x.continues[line] = true
			x.rewrites[line] = blanked(line)
			if ours {
				line.Text = blanked(line)
			}
		}
		if !ours {
			c.Text = blanked(c)
			x.Ignored.Warnf(pos, "the marker has no effect, as controller-gen reads only those on one line"+whenItActs)
		}
	}
}

// join adds to a marker the lines that it needs. It adds none if they leave a quote open.
func join(markerText string, following []*ast.Comment) joined {
	whole := joined{text: markerText}
	for i, c := range following {
		line := strings.TrimSpace(c.Text[2:])
		if !strings.HasPrefix(c.Text, "//") || markerStart.MatchString(line) {
			break
		}
		if line == "" {
			continue // gofmt puts an empty line around the indented lines of a doc comment.
		}
		separator, goesOn := continuation(whole.text, line)
		if !goesOn {
			break
		}
		whole.text += separator + line
		whole.rest = following[:i+1]
	}
	if !closedQuotes.MatchString(whole.text) {
		return joined{text: markerText}
	}
	return whole
}

// continuation reports whether a line belongs to the marker so far, and what stands between the two.
func continuation(soFar, line string) (separator string, goesOn bool) {
	if !closedQuotes.MatchString(soFar) {
		// A space does no harm in CEL or YAML, but it would change a pattern.
		return " ", strings.Contains(soFar, "XValidation") || strings.Contains(soFar, "value=")
	}
	wantsArgument := strings.HasSuffix(soFar, ",") || strings.HasSuffix(soFar, ":") || strings.HasPrefix(line, ",")
	return "", wantsArgument && argumentStart.MatchString(line)
}

// check refuses a CEL comment, which would swallow the lines after it.
func (j joined) check() error {
	if strings.Contains(j.text, "XValidation") && celComment.MatchString(j.text) {
		return errors.New("a rule over several lines is joined into one, so it cannot hold a // comment")
	}
	return nil
}

// furtherLines returns where the marker that starts in c goes on.
func (x *Index) furtherLines(c *ast.Comment) (lines []token.Position) {
	for _, line := range x.joined[c].rest {
		lines = append(lines, x.fset.Position(line.Pos()))
	}
	return lines
}

// keepProse saves a line of a description such as "+2 means two hours east", which controller-tools would drop.
func (x *Index) keepProse(c *ast.Comment, pos token.Position) {
	// controller-tools looks for markers after two slashes, while go/ast knows a line comment by the second alone.
	// The length has to stay, since the end of a comment follows from it.
	x.rewrites[c] = " " + c.Text[1:]
	x.Ignored.Warnf(pos, "controller-gen drops this line from the description; do not start it with a plus sign")
}

// reportLostPlus warns of a comment that is a marker but for its plus sign, and reports whether c is one.
func (x *Index) reportLostPlus(c *ast.Comment) bool {
	parts := lostPlus.FindStringSubmatch(c.Text)
	if parts == nil || x.continues[c] {
		return false
	}
	meant := "+" + parts[1] + parts[2]
	_, isTag := validationTags[nameOfTag(meant)]
	if !isTag && lookup(meant) == nil {
		return false
	}
	pos := x.fset.Position(c.Pos())
	x.Problems = append(x.Problems, report.Finding{
		Severity: report.Warning, Pos: pos,
		Message: "this line has no effect: a marker has a plus sign right before its name",
		Remedy:  report.Remedy{Fix: "// " + meant, At: pos, Replaces: []token.Position{pos}},
	})
	return true
}

var markerInBlock = regexp.MustCompile(`(?m)^(/\*)?[ \t*]*(\+(kubebuilder|crdsmith|k8s):\S+)`)

// reportBlockComment warns of each marker in a /* */ comment.
func (x *Index) reportBlockComment(c *ast.Comment) {
	if !strings.HasPrefix(c.Text, "/*") {
		return
	}
	for _, match := range markerInBlock.FindAllStringSubmatchIndex(c.Text, -1) {
		markerText := c.Text[match[4]:match[5]]
		if nameOfTag(markerText) != "" || lookup(markerText) != nil {
			pos := x.fset.Position(c.Pos() + token.Pos(match[4]))
			x.Problems.Warnf(pos, "the marker has no effect in a /* */ comment; start its line with //")
		}
	}
}

// blanked returns a text for c that is neither a known marker nor a part of a description.
func blanked(c *ast.Comment) string { return "//+" + strings.Repeat("-", max(len(c.Text)-3, 0)) }
