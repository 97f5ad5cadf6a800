package scan

import (
	"runtime"
	"strings"
)

// editCommand returns the kubectl command that opens the part of an object that f is about.
// It names the version that was listed, so that it works before the new CRD is installed.
func (k *kindScan) editCommand(f *Finding) string {
	words := []string{"kubectl", "edit", k.kind.Plural + "." + k.source + "." + k.kind.Group, f.Name}
	if f.Namespace != "" {
		words = append(words, "--namespace="+f.Namespace)
	}
	if k.kind.HasStatus && inStatus(f.at) {
		words = append(words, "--subresource=status")
	}
	words = append(words, k.opts.KubectlFlags...)
	for i, word := range words {
		words[i] = shellQuote(word, runtime.GOOS)
	}
	return strings.Join(words, " ")
}

// shellQuote quotes a word for the usual shell of an operating system.
func shellQuote(word, goos string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=./:@"
	if strings.Trim(word, plain) == "" {
		return word
	}
	if goos == "windows" {
		// cmd.exe knows only double quotes, and a backslash just before the last would escape it.
		body := strings.TrimRight(word, `\`)
		backslashes := word[len(body):]
		return `"` + strings.ReplaceAll(body, `"`, `""`) + backslashes + backslashes + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
