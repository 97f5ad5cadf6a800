package report

import (
	"crypto/sha256"
	"fmt"
	"go/token"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crdsmith/crdsmith/gen/internal/report/diag"
)

// The part of SARIF 2.1.0 that code-scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Results    []sarifResult `json:"results"`
		Properties Summary       `json:"properties"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               Rule      `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID              Rule               `json:"ruleId"`
		Level               Severity           `json:"level"`
		Message             sarifText          `json:"message"`
		Locations           []sarifLocation    `json:"locations,omitempty"`
		PartialFingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions        []sarifSuppression `json:"suppressions,omitempty"`
		Properties          Finding            `json:"properties"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

var sarifRules = []sarifRule{
	{Poison, sarifText{"The schema admits a value that Go cannot decode."}},
	{Unparsable, sarifText{"The schema admits a value that the field's parser refuses."}},
	{RoundTrip, sarifText{"An admitted value does not survive being decoded and written back."}},
	{CELError, sarifText{"A CEL rule fails to evaluate on an object that fits the schema."}},
	{Pattern, sarifText{"A constraint does not check what it appears to."}},
	{Install, sarifText{"The CRD does not install as it was meant to."}},
	{Waiver, sarifText{"A waiver matches no finding."}},
}

// WriteSARIF writes each finding as a result, and each waived one as a suppressed result.
func (r *Report) WriteSARIF(w io.Writer, toolVersion string) error {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Summary()}
	run.Tool.Driver = sarifDriver{Name: "crdsmith", Version: toolVersion, Rules: sarifRules}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		message := f.headline()
		if f.Fix != "" {
			message += "\nFix: " + f.Fix
		}
		identity := sha256.Sum256([]byte(strings.Join([]string{string(f.Rule), f.Label(), f.Cause}, "\n")))
		result := sarifResult{
			RuleID: f.Rule, Level: f.Severity, Locations: locations(f.Position), Properties: f,
			// SARIF reads [text](target) in a message as a link.
			Message:             sarifText{strings.ReplaceAll(message, "](", `\](`)},
			PartialFingerprints: map[string]string{"place/v1": fmt.Sprintf("%.16x", identity)},
		}
		if f.Reason != "" {
			result.Suppressions = []sarifSuppression{{Kind: "external", Justification: f.Reason}}
		}
		run.Results = append(run.Results, result)
	}
	return writeJSON(w, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func locations(p Position) []sarifLocation {
	if p.Filename == "" {
		return nil
	}
	file := diag.Format(token.Position{Filename: p.Filename})
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	var l sarifLocation
	l.PhysicalLocation.ArtifactLocation.URI = uri.String()
	l.PhysicalLocation.Region.StartLine, l.PhysicalLocation.Region.StartColumn = max(p.Line, 1), max(p.Column, 1)
	return []sarifLocation{l}
}
