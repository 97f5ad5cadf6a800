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
		Invocations []sarifInvocation `json:"invocations,omitempty"`
		Results     []sarifResult     `json:"results"`
		Properties  Summary           `json:"properties"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   string    `json:"level"`
		Message sarifText `json:"message"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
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

const placeFingerprint = "place/v1"

// sarifEscapes keeps text from being read as a placeholder, such as {3}, or as a link, such as [text](target).
var sarifEscapes = strings.NewReplacer("{", "{{", "}", "}}", "](", `\](`)

func plainText(text string) sarifText { return sarifText{sarifEscapes.Replace(text)} }

// WriteSARIF writes each finding as a result. It leaves the waived ones out, since GitHub opens an
// alert for a suppressed result too.
func (r *Report) WriteSARIF(w io.Writer, toolVersion string) error {
	return r.writeSARIF(w, toolVersion, r.Findings)
}

// WriteSARIFWithWaived is WriteSARIF, with each waived finding as a suppressed result.
func (r *Report) WriteSARIFWithWaived(w io.Writer, toolVersion string) error {
	return r.writeSARIF(w, toolVersion, slices.Concat(r.Findings, r.Waived))
}

func (r *Report) writeSARIF(w io.Writer, toolVersion string, findings List) error {
	run := sarifRun{Results: []sarifResult{}, Properties: r.Summary()}
	run.Tool.Driver = sarifDriver{Name: "crdsmith", Version: toolVersion}
	for _, rule := range r.Rules {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, rule.sarif())
	}
	// What was skipped is no result, since each result opens an alert.
	var notes []sarifNotification
	for _, skipped := range r.Skipped {
		notes = append(notes, sarifNotification{Level: "note", Message: plainText(skipped)})
	}
	if len(notes) > 0 {
		run.Invocations = []sarifInvocation{{ExecutionSuccessful: true, Notifications: notes}}
	}
	seen := map[string]int{}
	for _, f := range findings {
		result := f.sarif()
		// GitHub reads only this fingerprint, and makes one alert of the results that share it.
		identity := result.PartialFingerprints[placeFingerprint]
		seen[identity]++
		result.PartialFingerprints["primaryLocationLineHash"] = fmt.Sprint(identity, ":", seen[identity])
		run.Results = append(run.Results, result)
	}
	const schema = "https://json.schemastore.org/sarif-2.1.0.json"
	return WriteJSON(w, sarifLog{Schema: schema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func (r Rule) sarif() sarifRule {
	full := r.Summary
	if r.Examples != "" {
		full += " Examples: " + r.Examples + "."
	}
	return sarifRule{
		ID: r.Name, ShortDescription: plainText(r.Summary), FullDescription: plainText(full),
		Help: plainText(full + " The message of each result says what to change."),
	}
}

func (f Finding) sarif() sarifResult {
	message := f.before(f.Message)
	if f.Fix != "" {
		message += "\nFix: " + f.Fix
	}
	// The identity has no position in it, so that a result stays the same one when lines move.
	identity := sha256.Sum256([]byte(strings.Join([]string{f.Rule, f.Label(), f.Cause + f.Variant}, "\n")))
	result := sarifResult{
		RuleID: f.Rule, Level: f.Severity, Locations: sarifLocations(f.Pos), Properties: f.JSON(),
		Message:             plainText(message),
		PartialFingerprints: map[string]string{placeFingerprint: fmt.Sprintf("%.16x", identity)},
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
