package crdtest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/crdsmith/crdsmith/crdtest/table"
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

// position returns the marker behind the case as file:line:col, or its anchor if the source has moved on.
func (r row) position() string {
	marker := r.Marker
	if path, _, _ := strings.Cut(r.field.Source, "#"); strings.HasPrefix(marker, "#") {
		marker = path + marker
	} else if !strings.Contains(marker, "#") {
		marker = r.field.Source + marker
	}
	cut := strings.LastIndex(marker, "#")
	if cut < 0 {
		return r.suite.Kind
	}
	file, err := sourceline.Read(filepath.Join(r.suite.Root, marker[:cut]))
	if err != nil {
		return marker
	}
	pos, err := file.Resolve(marker[cut+1:])
	if err != nil {
		return marker
	}
	pos.Filename = marker[:cut]
	return pos.String()
}

// exchange is a write and what came of it.
type exchange struct {
	write cases.Write
	reply cases.Reply
	err   error
}

// answered is the gomega matcher for an exchange that went as a case wants.
type answered struct {
	row
	test  string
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
		section("manifest, sent to the status subresource", manifest(e.write.Object))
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

func manifest(object cases.Object) string {
	out, err := yaml.Marshal(location.Location{}.Field("metadata").Field("managedFields").Delete(object))
	if err != nil {
		return err.Error()
	}
	return text.Clip(string(out), 4000)
}
