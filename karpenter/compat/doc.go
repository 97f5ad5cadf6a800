// Package compat has no code. Its tests hold crdsmith's CRDs and Go types to Karpenter's.
package compat
