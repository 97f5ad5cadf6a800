package crdtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apiextv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/json"
	strictjson "sigs.k8s.io/json"

	"github.com/crdsmith/crdsmith/crdtest/table"
	"github.com/crdsmith/crdsmith/internal/apiserver/request"
	"github.com/crdsmith/crdsmith/internal/suiterun/cases"
	"github.com/crdsmith/crdsmith/internal/suiterun/live"
	"github.com/crdsmith/crdsmith/internal/suiterun/pin"
	"github.com/crdsmith/crdsmith/internal/text"
)

// Run sends every case of a suite to the shared server, each as a subtest of its
// field's. What the server admits must also decode strictly into T, the kind's
// Go type, and be admitted again when T is written back. The subtest pins holds
// the installed CRD to the suite's digests.
//
// It calls t.Parallel: suites run side by side, after the package's other tests.
func Run[T any](t *testing.T, suite *table.Suite) {
	t.Helper()
	t.Parallel()
	client, err := live.For(t.Context(), Shared(t).Config, suite)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	t.Run("pins", func(t *testing.T) { checkPins(t, client.CRD, suite) })
	for i := range suite.Fields {
		field := &suite.Fields[i]
		t.Run(testName(field.Path), func(t *testing.T) {
			for j := range field.Cases {
				t.Run(field.Cases[j].Name, func(t *testing.T) {
					runCase[T](t, client, row{suite, field, &field.Cases[j]})
				})
			}
		})
	}
}

func checkPins(t *testing.T, crd *apiextv1.CustomResourceDefinition, suite *table.Suite) {
	version := path.Base(suite.APIVersion)
	for _, at := range pin.Broken(crd, version, suite.Pins) {
		t.Errorf("%s %s: the CRD has changed at or below %s since the suite was generated; "+
			"make the change in the Go types, and run crdsmith generate",
			crd.Name, version, text.Line(cmp.Or(at, "its top level")))
	}
}

var (
	lastElement = regexp.MustCompile(`\[[^]]*\]$`)
	element     = regexp.MustCompile(`\[[^]]*\]`)
)

// testName writes a path without the brackets that -run would read as a character class.
func testName(path string) string {
	if path == "" {
		return "object"
	}
	return element.ReplaceAllString(lastElement.ReplaceAllString(path, ".element"), "")
}

func runCase[T any](t *testing.T, client *live.Client, r row) {
	g := gomega.NewWithT(t)
	write, want, err := cases.Build(r.suite, r.field, r.Case)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	// The test's own context is over by the time that cleanups run.
	t.Cleanup(func() { g.Expect(client.Clean(context.Background())).To(gomega.Succeed()) })

	reply, err := client.Send(t.Context(), write)
	g.Expect(exchange{write, reply, err}).To(&answered{row: r, test: t.Name(), want: want})
	if !reply.Admitted() || r.Raw {
		return
	}

	stored := reply.Stored
	admitted := &answered{row: r, test: t.Name(), stage: fmt.Sprintf("after a trip through %T, ", *new(T))}
	encoded, err := through[T](stored)
	g.Expect(exchange{write: request.Write{Object: stored}, err: err}).To(admitted)

	reply, err = client.Replace(t.Context(), stored, encoded, write.Status)
	g.Expect(exchange{request.Write{Old: stored, Object: encoded, Status: write.Status}, reply, err}).To(admitted)
}

// through decodes an object into T, as strictly as can be, and encodes it again.
func through[T any](object request.Object) (request.Object, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	typed := new(T)
	strict, err := strictjson.UnmarshalStrict(raw, typed)
	if err := errors.Join(append(strict, err)...); err != nil {
		faults := strings.ReplaceAll(err.Error(), "\n", "; ")
		return nil, fmt.Errorf("the admitted object does not decode: %s", faults)
	}
	raw, err = json.Marshal(typed)
	if err != nil {
		return nil, fmt.Errorf("the decoded object does not encode: %w", err)
	}
	var encoded request.Object
	err = json.Unmarshal(raw, &encoded)
	return encoded, err
}
