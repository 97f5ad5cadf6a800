package probe

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// This file reads the messages of the compiler, the runtime and encoding/json. TestProbe provokes each of them.

var (
	tableError  = regexp.MustCompile(`(?m)` + tableFile + `:(\d+):\d+: (.*)$`)
	importAlias = regexp.MustCompile(`\bp\d+\.`)
)

// blameSymbols turns the compiler's errors in the symbol table into SymbolErrors. If there are none, it returns err.
func blameSymbols(err error, symbolAt map[int]Symbol) error {
	var blamed []error
	for _, match := range tableError.FindAllStringSubmatch(err.Error(), -1) {
		line, _ := strconv.Atoi(match[1])
		if symbol, ok := symbolAt[line]; ok {
			reason := strings.TrimSuffix(match[2], "; to add it:")
			blamed = append(blamed, &SymbolError{symbol, importAlias.ReplaceAllString(reason, "")})
		}
	}
	if len(blamed) == 0 {
		return err
	}
	return errors.Join(blamed...)
}

// crashCause returns the runtime's reason for a crash, or else the last line of what the process wrote.
func crashCause(stderr string) string {
	last := ""
	for line := range strings.Lines(strings.TrimSpace(stderr)) {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			return line
		}
		last = line
	}
	return last
}

// withoutHolder takes out of a decoding error the field v, in which the child holds each value.
var withoutHolder = strings.NewReplacer("Go struct field .v of", "Go value of", ".v.", ".")
