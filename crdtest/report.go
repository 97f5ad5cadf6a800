package crdtest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/sourceline"
	"github.com/crdsmith/crdsmith/internal/text"
)

// row is a case with what it inherits.
type row struct {
	suite *table.Suite
	field *table.Field
	*table.Case
}

// reference names the marker behind the case in full, as file.go#Type.Field-2. table.Case says how it is abridged.
func (r row) reference() string {
	switch {
	case strings.HasPrefix(r.Marker, "#"):
		file, _, _ := strings.Cut(r.field.Source, "#")
		return file + r.Marker
	case strings.Contains(r.Marker, "#"):
		return r.Marker
	default:
		return r.field.Source + r.Marker
	}
}

// position returns the marker behind the case as file:line:col, or its reference if the source has moved on.
func (r row) position() string {
	reference := r.reference()
	cut := strings.LastIndex(reference, "#")
	if cut < 0 {
		return r.suite.Kind
	}
	name, line := reference[:cut], reference[cut+1:]
	file, err := sourceline.Read(filepath.Join(r.suite.Root, name))
	if err != nil {
		return reference
	}
	pos, err := file.Resolve(line)
	if err != nil {
		return reference
	}
	pos.Filename = name
	return pos.String()
}

// exchange is a write and what came of it.
type exchange struct {
	write request.Write
	reply request.Reply
	err   error
}

// answered is the gomega matcher for an exchange that went as a case wants.
type answered struct {
	row
	test string
	// stage starts the message, if the exchange is not the case's own write.
	stage string
	want  cases.Expectation
}

func (m *answered) problem(e exchange) error {
	if e.err != nil {
		return e.err
	}
	return m.want.Judge(e.reply)
}

func (m *answered) Match(actual any) (bool, error) {
	return m.problem(actual.(exchange)) == nil, nil
}

func (m *answered) FailureMessage(actual any) string {
	e := actual.(exchange)
	var b strings.Builder
	section := func(title, body string) {
		fmt.Fprintf(&b, "\n%s:\n  %s", title, strings.ReplaceAll(text.Block(strings.TrimSpace(body)), "\n", "\n  "))
	}
	fmt.Fprintf(&b, "%s: %s%s", m.position(), m.stage, text.Line(m.problem(e).Error()))
	if e.write.Old != nil {
		section("stored before", manifest(e.write.Old))
	}
	if e.write.Status {
		section("manifest, whose status goes to the subresource", manifest(e.write.Object))
	} else {
		section("manifest", manifest(e.write.Object))
	}
	if e.err == nil {
		section("reply", strings.Join(e.reply.Lines(), "\n"))
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(m.test), "/", "$/^") + "$"
	section("to run it alone", "go test -run '"+strings.ReplaceAll(pattern, "'", ".")+"'")
	return b.String()
}

func (m *answered) NegatedFailureMessage(any) string {
	return m.position() + ": the reply was the expected one"
}

func manifest(object request.Object) string {
	out, err := yaml.Marshal(location.Location{}.Field("metadata").Field("managedFields").Delete(object))
	if err != nil {
		return err.Error()
	}
	return text.Clip(string(out), 4000)
}
