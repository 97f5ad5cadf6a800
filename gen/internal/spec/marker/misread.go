package marker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/token"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// numeric are the last words of the markers whose arguments may be numbers.
var numeric = []string{
	"default", "Enum", "Minimum", "Maximum", "MultipleOf",
	"MinLength", "MaxLength", "MinItems", "MaxItems", "MinProperties", "MaxProperties",
}

// singleValued are those of the markers of which controller-gen keeps only the last on a declaration.
var singleValued = append([]string{
	"Pattern", "Format", "Type", "ExclusiveMinimum", "ExclusiveMaximum",
	"scale", "listType", "mapType", "structType",
}, numeric...)

var (
	quoted = regexp.MustCompile("\"(\\\\.|[^\"\\\\])*\"|`[^`]*`")
	// markerToken is a quoted string, or what stands between the punctuation of a marker or of JSON.
	markerToken = regexp.MustCompile(quoted.String() + `|[^\s=;,:{}\[\]]+`)
	leadingZero = regexp.MustCompile(`^-?0[0-7]+$`)
)

// misread returns findings for a marker that parses, but does not mean what it appears to. It is in
// the comment c, and earlier are the markers above it on the same declaration.
func misread(c *ast.Comment, m model.Marker, earlier []model.Marker) (found report.List) {
	word := m.Name[strings.LastIndexByte(m.Name, ':')+1:]
	overridden := func(e model.Marker) bool { return e.Name == m.Name && !reflect.DeepEqual(e.Value, m.Value) }
	if slices.Contains(singleValued, word) && slices.ContainsFunc(earlier, overridden) {
		found.Errorf(m.Pos, "+%s is given twice with different values, and only the last counts; keep one", m.Name)
	}
	found = append(found, contradiction(m, earlier)...)
	if at, isAimed := m.Value.(At); isAimed {
		return append(found, misread(c, *at.Marker, nil)...)
	}
	if !slices.Contains(numeric, word) {
		return found
	}
	comment := strings.TrimSpace(c.Text)
	if f, ok := octal(comment, m); ok {
		found = append(found, f)
	}
	if f, ok := rounded(comment, m); ok && (word == "Minimum" || word == "Maximum") {
		found = append(found, f)
	}
	return found
}

// requires says of each marker about a field's presence whether it asks for the field.
var requires = map[string]bool{
	"required": true, "kubebuilder:validation:Required": true, "k8s:required": true,
	"optional": false, "kubebuilder:validation:Optional": false, "k8s:optional": false,
}

// contradiction reports a marker that says otherwise than an earlier one of a field's presence or its default.
func contradiction(m model.Marker, earlier []model.Marker) (found report.List) {
	contradicts := func(e model.Marker) bool { return disagreeOnPresence(e, m) || disagreeOnDefault(e, m) }
	i := slices.IndexFunc(earlier, contradicts)
	if i < 0 {
		return nil
	}
	found.Errorf(m.Pos, "+%s contradicts +%s above it; keep one", m.Name, earlier[i].Name)
	if strings.HasPrefix(m.Name, "k8s:") || strings.HasPrefix(earlier[i].Name, "k8s:") {
		return found.AsWarnings() // Types that a built-in API shares may say one thing to each generator.
	}
	return found
}

func disagreeOnPresence(a, b model.Marker) bool {
	byA, aSays := requires[a.Name]
	byB, bSays := requires[b.Name]
	return aSays && bSays && byA != byB
}

// disagreeOnDefault reports whether +default and +kubebuilder:default give two values, of which one is ignored.
func disagreeOnDefault(a, b model.Marker) bool {
	byA, byB := scalarDefault(a), scalarDefault(b)
	return a.Name != b.Name && byA != "" && byB != "" && byA != byB
}

// scalarDefault returns the default that m gives, as JSON, or "". The two markers spell a list or an object in
// different ways, so those are left out.
func scalarDefault(m model.Marker) string {
	var value []byte // one that does not encode is left out too
	switch given := m.Value.(type) {
	case crdmarkers.Default:
		value, _ = json.Marshal(given.Value)
	case crdmarkers.KubernetesDefault:
		value, _ = json.Marshal(given.Value)
	}
	if bytes.ContainsAny(value, "[{") {
		return ""
	}
	return string(value)
}

// octal reports numbers such as 0600, which Go reads as octal and a marker as decimal.
func octal(comment string, m model.Marker) (f report.Finding, found bool) {
	value, _ := json.Marshal(m.Value) // one that does not encode holds no number
	read := markerToken.FindAllString(string(value), -1)
	corrected := markerToken.ReplaceAllStringFunc(comment, func(word string) string {
		asDecimal, _ := strconv.ParseInt(word, 10, 64)
		asOctal, _ := strconv.ParseInt(word, 8, 64)
		isNumber := slices.Contains(read, strconv.FormatInt(asDecimal, 10))
		if !leadingZero.MatchString(word) || !isNumber || asDecimal == asOctal {
			return word
		}
		f.Message = fmt.Sprintf("+%s reads %s as the decimal %d; write %d for the octal number, or leave out the zero",
			m.Name, word, asDecimal, asOctal)
		return strconv.FormatInt(asOctal, 10)
	})
	f.Pos = m.Pos
	f.Remedy = report.Remedy{Fix: corrected, At: m.Pos, Replaces: []token.Position{m.Pos}}
	return f, corrected != comment
}

// rounded warns of a bound that changes on its way into the CRD, which holds it as a float64.
func rounded(comment string, m model.Marker) (f report.Finding, found bool) {
	word := comment[strings.LastIndexByte(comment, '=')+1:]
	written, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		return f, false
	}
	held, _ := big.NewFloat(float64(written)).Int(nil)
	// The rule install has an error for a bound that is rounded out of range.
	if !held.IsInt64() || held.Int64() == written {
		return f, false
	}
	return report.Finding{
		Severity: report.Warning, Pos: m.Pos,
		Message: fmt.Sprintf("a CRD holds +%s as a float64, so the server reads %d as %d; "+
			"write that, or use a CEL rule for the exact bound", m.Name, written, held),
	}, true
}
