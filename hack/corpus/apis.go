package main

import (
	"fmt"
	"slices"
	"strings"
)

// api is a public operator's API, at the newest release that our Go builds.
type api struct {
	name, module, version string
	packages              []string
	// needs are the modules that the packages import and crdsmith does not. The API's go.mod gives their versions.
	needs []string
	// omit are files on which controller-gen fails, and that declare no part of a kind.
	omit []string
	// needsApproval is set if the project's own generator adds the annotation that a group in k8s.io must have.
	needsApproval bool
	// embeddedMeta is set if the project runs controller-gen with generateEmbeddedObjectMeta.
	embeddedMeta bool
}

var corpus = []api{
	{
		name: "agent-sandbox", module: "sigs.k8s.io/agent-sandbox", version: "v1.0.13",
		packages: []string{"./api/v1beta1", "./extensions/api/v1beta1"},
	},
	{
		name: "cert-manager", module: "github.com/cert-manager/cert-manager", version: "v1.21.3",
		packages: []string{"./pkg/apis/acme/v1", "./pkg/apis/certmanager/v1"},
		needs:    []string{"sigs.k8s.io/gateway-api"},
		omit:     []string{"pkg/apis/certmanager/v1/generic_issuer.go"},
	},
	{
		name: "cluster-api", module: "sigs.k8s.io/cluster-api/api", version: "v1.14.2",
		packages: []string{"./core/v1beta1", "./core/v1beta2"},
	},
	{
		name: "flux-source", module: "github.com/fluxcd/source-controller/api", version: "v1.9.6",
		packages: []string{"./v1"},
		needs:    []string{"github.com/fluxcd/pkg/apis/acl", "github.com/fluxcd/pkg/apis/meta"},
	},
	{
		name: "gateway-api", module: "sigs.k8s.io/gateway-api", version: "v1.6.3",
		packages: []string{"./apis/v1", "./apis/v1beta1"}, needsApproval: true,
	},
	{
		name: "jobset", module: "sigs.k8s.io/jobset", version: "v0.12.0",
		packages: []string{"./api/jobset/v1alpha2"}, embeddedMeta: true,
	},
	{
		name: "kueue", module: "sigs.k8s.io/kueue", version: "v0.19.2",
		packages: []string{"./apis/kueue/v1beta1", "./apis/kueue/v1beta2"}, embeddedMeta: true,
		needs: []string{"k8s.io/component-helpers"},
	},
	{
		name: "prometheus", module: "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring",
		version: "v0.96.0", packages: []string{"./v1"},
	},
}

// choose returns the APIs with these names, or all if there is no name.
func choose(names []string) (chosen []api, _ error) {
	if len(names) == 0 {
		return corpus, nil
	}
	var known []string
	for _, a := range corpus {
		known = append(known, a.name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("the corpus has no API %q, only %s", name, strings.Join(known, ", "))
		}
		chosen = append(chosen, corpus[i])
	}
	return chosen, nil
}
