package scan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/crdsmith/crdsmith/gen/internal/command/scan"
	"github.com/crdsmith/crdsmith/gen/internal/testing/fixture"
	"github.com/crdsmith/crdsmith/internal/apiserver/release"
	"github.com/crdsmith/crdsmith/internal/location"
	"github.com/crdsmith/crdsmith/internal/testing/clustertest"
	"github.com/crdsmith/crdsmith/internal/testing/widget"
)

// These tests scan, install the new CRD, and then let the server judge the writes that the scan foretold.

// crdOf returns the manifest of a kind in example.com. more has the rest of its spec.
func crdOf(kind, more string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[2]s.example.com},
  spec: {group: example.com, scope: Cluster, names: {kind: %[1]s, plural: %[2]s}, %[3]s}}`,
		kind, strings.ToLower(kind)+"s", more)
}

// looseVersion is the storage version v1, which admits anything.
const looseVersion = `{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

// marker is a field of each new schema. Its default shows that the server has taken the schema up.
const marker = "upgraded: {type: boolean, default: true}"

// install creates or replaces a CRD.
func install(t *testing.T, manifest string) {
	options := envtest.CRDInstallOptions{}
	options.CRDs = append(options.CRDs, clustertest.CRD([]byte(manifest)))
	_, err := envtest.InstallCRDs(cluster.Config, options)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
}

// upgrade installs a CRD with the marker, and waits until it applies to an object.
func upgrade(t *testing.T, manifest string, u *unstructured.Unstructured) {
	install(t, manifest)
	gomega.NewWithT(t).Eventually(func() (map[string]any, error) {
		err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(u), u)
		return u.Object, err
	}).Should(gomega.HaveKey("upgraded"))
}

func put(t *testing.T, kind, name, fields string) *unstructured.Unstructured {
	const format = "{apiVersion: example.com/v1, kind: %s, metadata: {name: %s}, %s}"
	return cluster.Put(t, fmt.Sprintf(format, kind, name, fields))
}

func scanBy(t *testing.T, manifests []string, args ...string) (code int, report scan.Report) {
	dir := t.TempDir()
	for i, manifest := range manifests {
		fixture.Write(t, dir, fmt.Sprint(i, ".yaml"), manifest)
	}
	code, out, stderr := run(t, append(args, "--no-decode", "--crds", dir, "-o", "json")...)
	gomega.NewWithT(t).Expect(json.Unmarshal([]byte(out), &report)).To(gomega.Succeed(), stderr)
	return code, report
}

// summary has a line for each finding.
func summary(r scan.Report) (lines []string) {
	for _, f := range r.Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Version, " ", f.Name, " ", f.Rule, " ", f.Path)))
	}
	return lines
}

// foretold reports whether the findings say that a write to a path of an object is refused.
func foretold(r scan.Report, u *unstructured.Unstructured, path string, server release.Release) bool {
	for _, f := range r.Findings {
		if f.Name != u.GetName() || f.Version != u.GroupVersionKind().Version {
			continue
		}
		blocksAll := f.Updates
		if strings.HasPrefix(path, "status.") {
			blocksAll = f.StatusAlways || f.Status && !server.Has(release.StatusRatcheting)
		}
		if blocksAll || f.EditsIn != "" && strings.HasPrefix(path, f.EditsIn) {
			return true
		}
	}
	return false
}

// tryWrite sets a path to a harmless text in a dry run.
func tryWrite(t *testing.T, u *unstructured.Unstructured, path string) error {
	at, err := location.Parse(path)
	if err != nil {
		return err
	}
	edited := &unstructured.Unstructured{}
	edited.SetGroupVersionKind(u.GroupVersionKind())
	if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(u), edited); err != nil {
		return err
	}
	edited.Object = at.Set(edited.Object, "edited").(map[string]any)
	if at[0].Name == "status" {
		return cluster.Client.Status().Update(t.Context(), edited, client.DryRunAll)
	}
	return cluster.Client.Update(t.Context(), edited, client.DryRunAll)
}

// expectForetold holds the scan's word on each write to the server's.
func expectForetold(t *testing.T, r scan.Report, u *unstructured.Unstructured, paths ...string) {
	g := gomega.NewWithT(t)
	info, err := discovery.NewDiscoveryClientForConfigOrDie(cluster.Config).ServerVersion()
	g.Expect(err).NotTo(gomega.HaveOccurred())
	server, err := release.Parse(info.GitVersion)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for _, path := range paths {
		err := tryWrite(t, u, path)
		if err != nil {
			g.Expect(err).To(gomega.MatchError(apierrors.IsInvalid, "IsInvalid"))
		}
		if said := foretold(r, u, path, server); said != (err != nil) {
			t.Errorf("%s, a write to %s: scan says refused=%t, the server says %v", u.GetName(), path, said, err)
		}
	}
}

const strictValve = `versions: [{name: v1, served: true, storage: true,
  subresources: {status: {}, scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}},
  schema: {openAPIV3Schema: {type: object, required: [spec],
    x-kubernetes-validations: [{rule: "!has(self.spec) || !has(self.spec.banned)"}],
    properties: {` + marker + `,
      spec: {type: object, properties: {
        note: {type: string}, banned: {type: boolean}, replicas: {type: integer}, size: {type: integer, maximum: 10},
        ttl: {type: string, x-kubernetes-validations: [{rule: "duration(self) > duration('0s')"}]},
        stage: {type: string,
          x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 'Draft'", optionalOldSelf: true}]},
        serial: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf && self > 0}]},
        tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
        owner: {type: object, required: [name], properties: {name: {type: string}, note: {type: string}}},
        range: {type: object, x-kubernetes-validations: [{rule: "!has(self.low) || self.low < 5", fieldPath: .low}],
          properties: {low: {type: integer}, note: {type: string}}},
        either: {type: object, not: {required: [a, b]},
          properties: {a: {type: integer}, b: {type: integer}, note: {type: string}}},
        open: {type: object, x-kubernetes-preserve-unknown-fields: true, maxProperties: 1},
        pod: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true},
        count: {type: integer, x-kubernetes-validations: [{rule: self > 0}]},
        mode: {type: string, anyOf: [{enum: [fast]}, {enum: [slow]}]},
        limits: {type: object, additionalProperties: {type: string, x-kubernetes-validations: [{rule: self != ''}]}},
        hosts: {type: array, items: {type: string, x-kubernetes-validations: [{rule: self != ''}]}},
        steps: {type: array, items: {type: object, properties: {name: {type: string, pattern: "^[a-z]+$"}}}},
        ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {
          type: object, required: [name], properties: {name: {type: string}, port: {type: integer, minimum: 1}}}}}},
      status: {type: object, properties: {
        note: {type: string}, replicas: {type: integer}, ready: {type: integer, minimum: 0},
        tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
        phase: {type: string, x-kubernetes-validations: [{rule: self != ''}]},
        open: {type: object, x-kubernetes-preserve-unknown-fields: true, minProperties: 2},
        last: {type: object, required: [time], properties: {time: {type: string}, note: {type: string}}}}}}}}}]`

func TestTheServerRefusesTheWritesThatAScanSaysItWill(t *testing.T) {
	g := gomega.NewWithT(t)
	cases := []struct {
		name, fields string
		// faults has the paths of the findings, and edit one more path to write to.
		faults []string
		edit   string
	}{
		{"healthy", "spec: {size: 1, ttl: 1h, serial: 1}", nil, ""},
		{"past-its-draft", "spec: {stage: Live}", nil, ""},
		{"keyword", "spec: {size: 11}", []string{"spec.size"}, ""},
		{"no-spec", "status: {}", []string{"spec"}, ""},
		{"root-rule", "spec: {banned: true}", []string{""}, ""},
		{"rule-fails", "spec: {ttl: 1hr}", []string{"spec.ttl"}, ""},
		{"rule-false", "spec: {ttl: 0s}", []string{"spec.ttl"}, ""},
		{"rule-behind-keyword", "spec: {ttl: 1hr, owner: {}}", []string{"spec.owner.name", "spec.ttl"}, ""},
		{"transition-rule", "spec: {serial: 0}", []string{"spec.serial"}, ""},
		{"field-path", "spec: {range: {low: 9}}", []string{"spec.range.low"}, "spec.range.note"},
		{"required", "spec: {owner: {}}", []string{"spec.owner.name"}, "spec.owner.note"},
		{"not", "spec: {either: {a: 1, b: 1}}", []string{"spec.either"}, "spec.either.note"},
		{"unknown-fields", "spec: {open: {a: 1, b: 1}}", []string{"spec.open"}, ""},
		{"embedded", "spec: {pod: {apiVersion: v1}}", []string{"spec.pod.kind"}, ""},
		{"duplicate", "spec: {tags: [a, a]}", []string{"spec.tags[1]"}, "spec.tags[2]"},
		{"atomic", "spec: {steps: [{name: A}, {name: b}]}", []string{"spec.steps[0].name"}, "spec.steps[1].name"},
		{"atomic-rule", "spec: {hosts: ['', b]}", []string{"spec.hosts[0]"}, "spec.hosts[1]"},
		{"map-value", "spec: {limits: {a.b: ''}}", []string{"spec.limits[a.b]"}, "spec.limits[c]"},
		{"type-under-rule", "spec: {count: many}", []string{"spec.count", "spec.count"}, ""},
		{"any-of", "spec: {mode: odd}", []string{"spec.mode", "spec.mode"}, ""},
		{"keyed", "spec: {ports: [{name: a, port: 0}]}", []string{"spec.ports[0].port"}, "spec.ports[1].name"},
		{"scale", "spec: {replicas: -1}", []string{"spec.replicas"}, ""},
		{"status-scale", "spec: {}, status: {replicas: -1}", []string{"status.replicas"}, ""},
		{"status-keyword", "spec: {}, status: {ready: -1}", []string{"status.ready"}, ""},
		{"status-rule", "spec: {}, status: {phase: ''}", []string{"status.phase"}, ""},
		{"status-required", "spec: {}, status: {last: {}}", []string{"status.last.time"}, "status.last.note"},
		{"status-duplicate", "spec: {}, status: {tags: [a, a]}", []string{"status.tags[1]"}, ""},
		{"status-unknown-fields", "spec: {}, status: {open: {a: 1}}", []string{"status.open"}, ""},
	}
	install(t, crdOf("Valve", "versions: ["+looseVersion+"]"))
	var objects []*unstructured.Unstructured
	var want []string
	for _, c := range cases {
		objects = append(objects, put(t, "Valve", c.name, c.fields))
		for _, path := range c.faults {
			want = append(want, strings.TrimSpace("v1 "+c.name+" refused "+path))
		}
	}
	next := crdOf("Valve", strictValve)
	code, report := scanBy(t, []string{next})
	g.Expect(summary(report)).To(gomega.ConsistOf(want))
	g.Expect(code).To(gomega.Equal(1))

	upgrade(t, next, objects[0])
	for i, c := range cases {
		paths := []string{"metadata.labels.a", "status.note"}
		if c.name != "no-spec" { // to which this write would be the repair
			paths = append(paths, "spec.note")
		}
		if c.edit != "" {
			paths = append(paths, c.edit)
		}
		expectForetold(t, report, objects[i], paths...)
	}
}

func TestANewStorageVersionJudgesTheObjectsOfTheOldOne(t *testing.T) {
	g := gomega.NewWithT(t)
	version := func(head, fields string) string {
		return `{` + head + `, served: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object,
  properties: {` + marker + `, status: {type: object, properties: {note: {type: string}}},
    spec: {type: object, properties: {` + fields + `}}}}}}`
	}
	next := crdOf("Pump", "versions: ["+
		version("name: v1, storage: false", "size: {type: integer}, colour: {type: string}, seal: {type: object}")+", "+
		version("name: v2, storage: true", `size: {type: integer, maximum: 10}, seal: {type: object,
      properties: {grade: {type: integer, default: 1}}, x-kubernetes-validations: [{rule: self == oldSelf}]}`)+"]")
	install(t, crdOf("Pump", "versions: ["+looseVersion+"]"))
	big := put(t, "Pump", "big", "spec: {size: 99, colour: red}")
	// A default that only v2 has changes the immutable seal.
	sealed := put(t, "Pump", "sealed", "spec: {seal: {}}")

	code, report := scanBy(t, []string{next})
	g.Expect(summary(report)).To(gomega.ConsistOf(
		"v1 big pruned spec.colour", "v2 big pruned spec.colour", "v2 big refused spec.size",
		"v2 sealed refused spec.seal"))
	g.Expect(report.Scanned).To(gomega.ContainElement(gomega.HaveField("ListedAs", "v1")))
	g.Expect(report.Findings).To(gomega.HaveEach(gomega.HaveField("Fix", gomega.ContainSubstring("pumps.v1."))))
	g.Expect(code).To(gomega.Equal(1))

	upgrade(t, next, big)
	for _, u := range []*unstructured.Unstructured{big, sealed} {
		expectForetold(t, report, u, "metadata.labels.a", "status.note")
		asV2 := u.DeepCopy()
		asV2.SetAPIVersion("example.com/v2")
		expectForetold(t, report, asV2, "metadata.labels.a", "status.note")
	}
	g.Expect(big.Object["spec"]).To(gomega.HaveKey("colour"))
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"a": "b"}}}`))
	g.Expect(cluster.Client.Patch(t.Context(), big, label)).To(gomega.Succeed())
	g.Expect(big.Object["spec"]).To(gomega.Equal(widget.Value("{size: 99}")))
}

func TestAFieldThatAServedVersionHidesIsJudgedOnceItShows(t *testing.T) {
	g := gomega.NewWithT(t)
	withV2 := func(fields string) string {
		return crdOf("Gauge", "versions: ["+looseVersion+`, {name: v2, served: true, storage: false,
  schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {`+fields+`}}}}}}]`)
	}
	installed := withV2("unit: {type: string}")
	install(t, installed)
	put(t, "Gauge", "big", "spec: {size: 99, unit: bar, colour: red}")
	code, report := scanBy(t, []string{installed})
	g.Expect(summary(report)).To(gomega.BeEmpty())
	g.Expect(code).To(gomega.BeZero())

	_, report = scanBy(t, []string{withV2("size: {type: integer, maximum: 10}")})
	g.Expect(summary(report)).To(gomega.ConsistOf("v2 big refused spec.size", "v2 big pruned spec.unit"))
}
