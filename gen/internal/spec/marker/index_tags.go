package marker

import (
	"errors"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-tools/pkg/markers"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/model"
)

// standIns has the tags that controller-tools reads otherwise than validation-gen does, and what it gets to see in
// their place after TakeOver.
var standIns = map[string]string{
	"k8s:enum":      "",
	"k8s:immutable": "",
	"k8s:required":  "// +required",
}

var mapListType = regexp.MustCompile(`^//\s*\+(k8s:)?listType=map\s*$`)

// TakeOver rewrites the package's comments for CRDs that need not be controller-gen's. controller-tools then sees a
// marker over several lines as one, keeps a line of prose that starts with a plus sign, and leaves the tags to us.
// Call it before controller-tools reads the package.
func (x *Index) TakeOver() {
	for c, rewritten := range x.rewrites {
		c.Text = rewritten
	}
}

// isTag reports whether a marker is read as a Tag. A plain alias of a kubebuilder marker, such as +k8s:maxItems on a
// field, is not: controller-tools gets that right. neighbours are the comments of the same declaration.
func isTag(markerText string, target markers.TargetType, neighbours []*ast.Comment) bool {
	name := nameOfTag(markerText)
	_, differs := standIns[name]
	switch name {
	case "":
		return false
	case "k8s:listMapKey":
		// controller-tools refuses the key of +k8s:unique=map.
		return !slices.ContainsFunc(neighbours, func(c *ast.Comment) bool { return mapListType.MatchString(c.Text) })
	}
	return differs || name == "default" || Stock().Lookup(markerText, target) == nil
}

// readTag returns the marker of a tag above a type or a field, or reports why there is none.
func (x *Index) readTag(c *ast.Comment, target markers.TargetType) (model.Marker, bool) {
	markerText, pos, _ := x.textOf(c)
	parsed, err := parseTag(markerText)
	if err != nil {
		x.reportBadTag(c, err)
		return model.Marker{}, false
	}
	tag := Tag{Tag: parsed, OnType: target == markers.DescribesType}
	tag.Stock = parsed.Name != "default" && Stock().Lookup(markerText, target) != nil
	if tag.Stock {
		x.rewrites[c] = blanked(c)
		if standIn := standIns[tag.Name]; standIn != "" {
			x.rewrites[c] = standIn
		}
	} else {
		x.Ignored.Warnf(pos, "+%s has no effect, as controller-gen ignores it"+whenItActs, tag.Name)
	}
	return x.markerOf(tag, markerText, pos), true
}

func (x *Index) markerOf(tag Tag, markerText string, pos token.Position) model.Marker {
	return model.Marker{Name: tag.Name, Text: markerText, Value: tag, Pos: pos, Package: x.pkg}
}

const whenItActs = "; it acts where crdsmith writes the CRDs with harden: true"

func (x *Index) reportBadTag(c *ast.Comment, err error) {
	markerText, pos, _ := x.textOf(c)
	f := unreadable(c, pos, err)
	unknown, isUnknown := errors.AsType[*unknownMarker](err)
	if isUnknown && unknown.meant == "" || IsOlderTag(nameOfTag(markerText)) {
		f.Severity = report.Warning // It may be another tool's.
	}
	x.BadTags = append(x.BadTags, f)
	x.rewrites[c] = blanked(c)
}

// readConstants finds the constants that +k8s:enumExclude keeps out of their type's enum.
func (x *Index) readConstants(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		spec := spec.(*ast.ValueSpec)
		doc := spec.Doc
		if !decl.Lparen.IsValid() {
			doc = decl.Doc
		}
		if doc == nil {
			continue
		}
		for _, c := range doc.List {
			markerText, _, ok := x.textOf(c)
			if !ok || nameOfTag(markerText) != "k8s:enumExclude" {
				continue
			}
			x.used[c] = true
			if m, ok := x.readTag(c, markers.DescribesField); ok {
				for _, name := range spec.Names {
					x.decls[name.Pos()] = []model.Marker{m}
				}
			}
		}
	}
}

// readStrayTag reports a tag that no declaration took.
func (x *Index) readStrayTag(markerText string, pos token.Position) {
	name := nameOfTag(markerText)
	switch name {
	case "k8s:enumExclude":
		x.BadTags.Warnf(pos, "+%s has no effect here; it belongs above a constant", name)
	case "k8s:ifEnabled", "k8s:ifDisabled":
		x.BadTags.Warnf(pos, "+%s has no effect, as a CRD has no options", name)
	default:
		x.BadTags.Warnf(pos, "+%s has no effect here; a validation tag belongs above a type or a field", name)
	}
}

// IsEnum reports whether a marker gives an enum: by listing its members, or as a tag.
func IsEnum(m model.Marker) bool { return LastWord(m.Name) == "enum" }

// ReadsConstants reports whether a marker of the package needs the values of constants.
func (x *Index) ReadsConstants() bool {
	var reads func(m model.Marker) bool
	reads = func(m model.Marker) bool {
		if at, ok := m.Value.(At); ok {
			return reads(*at.Marker)
		}
		tag, isTag := m.Value.(Tag)
		return IsEnum(m) || isTag && (tag.Name == "default" || strings.Contains(tag.String(), ":enum"))
	}
	for _, found := range x.decls {
		if slices.ContainsFunc(found, reads) {
			return true
		}
	}
	return false
}
