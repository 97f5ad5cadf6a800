// Package e2e tests crdsmith as users get it: installed outside the checkout,
// from a Git URL and from a release archive. `make e2e` and `make e2e-long` run
// the tests. Those that use Git see the last commit, not the working tree.
package e2e
