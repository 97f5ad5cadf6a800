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
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID              string             `json:"ruleId"`
		Level               Severity           `json:"level"`
		Message             sarifText          `json:"message"`
		Locations           []sarifLocation    `json:"locations,omitempty"`
		PartialFingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions        []sarifSuppression `json:"suppressions,omitempty"`
		Properties          FindingJSON        `json:"properties"`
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

// WriteSARIF writes each finding as a result, and each waived one as a suppressed result.
func (r *Report) WriteSARIF(w io.Writer, toolVersion string) error {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Summary()}
	run.Tool.Driver = sarifDriver{Name: "crdsmith", Version: toolVersion}
	for _, rule := range r.Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, sarifRule{rule.Name, sarifText{rule.Summary}})
	}
	for _, f := range slices.Concat(r.Findings, r.Waived) {
		run.Results = append(run.Results, f.sarif())
	}
	const schema = "https://json.schemastore.org/sarif-2.1.0.json"
	return WriteJSON(w, sarifLog{Schema: schema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func (f Finding) sarif() sarifResult {
	message := f.before(f.Message)
	if f.Fix != "" {
		message += "\nFix: " + f.Fix
	}
	// The identity has no position in it, so that a result stays the same one when lines move.
	identity := sha256.Sum256([]byte(strings.Join([]string{f.Rule, f.Label(), f.Cause}, "\n")))
	result := sarifResult{
		RuleID: f.Rule, Level: f.Severity, Locations: sarifLocations(f.Pos), Properties: f.JSON(),
		// SARIF reads [text](target) in a message as a link.
		Message:             sarifText{strings.ReplaceAll(message, "](", `\](`)},
		PartialFingerprints: map[string]string{"place/v1": fmt.Sprintf("%.16x", identity)},
	}
	if f.Reason != "" {
		result.Suppressions = []sarifSuppression{{Kind: "external", Justification: f.Reason}}
	}
	return result
}

func sarifLocations(pos token.Position) []sarifLocation {
	if pos.Filename == "" {
		return nil
	}
	file := ShortName(pos.Filename)
	uri := url.URL{Path: filepath.ToSlash(file)}
	if filepath.IsAbs(file) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(uri.Path, "/")}
	}
	var l sarifLocation
	l.PhysicalLocation.ArtifactLocation.URI = uri.String()
	l.PhysicalLocation.Region.StartLine = max(pos.Line, 1)
	l.PhysicalLocation.Region.StartColumn = max(pos.Column, 1)
	return []sarifLocation{l}
}
