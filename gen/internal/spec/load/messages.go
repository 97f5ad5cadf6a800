package load

import (
	"go/token"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
	"sigs.k8s.io/controller-tools/pkg/loader"

	"github.com/crdsmith/crdsmith/gen/internal/report"
	"github.com/crdsmith/crdsmith/gen/internal/spec/marker"
)

// This file reads the errors of controller-tools, which come as text alone.

var positionSyntax = regexp.MustCompile(`^(.+?\.go):(\d+)(?::(\d+))?$`)

// locate returns the position of an error, or else that of its package clause.
func (p *Program) locate(pkg *loader.Package, err packages.Error) token.Position {
	parts := positionSyntax.FindStringSubmatch(err.Pos)
	if parts == nil && len(pkg.Syntax) > 0 {
		return p.Fset.Position(pkg.Syntax[0].Package)
	}
	if parts == nil {
		return token.Position{}
	}
	pos := token.Position{Filename: parts[1]}
	pos.Line, _ = strconv.Atoi(parts[2])
	pos.Column, _ = strconv.Atoi(parts[3])
	if err.Kind != packages.UnknownError {
		return pos
	}

	// controller-tools reports a marker that does not fit at its field. The message names the marker, in lower
	// case and at times without its plural: "must apply maxitem to an array". The longest such name is the one.
	longest := 0
	for _, m := range p.Markers(pkg.PkgPath).At(pos) {
		word := strings.TrimSuffix(marker.LastWord(m.Name), "s")
		if len(word) > longest && strings.Contains(strings.ToLower(err.Msg), word) {
			pos = m.Pos
			longest = len(word)
		}
	}
	return pos
}

// IsTypeConflict reports whether controller-tools has found a schema with two types. It does not say where.
func IsTypeConflict(f report.Finding) bool {
	return strings.HasPrefix(f.Message, "conflicting types in allOf")
}

var untypedValue = regexp.MustCompile(`^must apply \w+ to a \w+ value, found( | type "")$`)

// LacksType reports whether controller-tools has refused a marker because it does not know the type of its field.
func LacksType(f report.Finding) bool {
	return untypedValue.MatchString(f.Message)
}
