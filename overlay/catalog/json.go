package catalog

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// jsonParser gives positions to text that json.Valid has accepted, which
// encoding/json cannot do.
type jsonParser struct {
	text            []byte
	at              int
	line, lineStart int
	nodes           int
}

// value returns the next value, or nil if it is past a limit.
func (p *jsonParser) value(depth int) *yaml.Node {
	if p.nodes++; p.nodes > maxNodes || depth > maxDepth {
		return nil
	}
	first := p.peek()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.at - p.lineStart + 1}
	switch first {
	case '{', '[':
		n.Kind = yaml.SequenceNode
		if first == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.at++; p.peek() != '}' && p.peek() != ']'; {
			child := p.value(depth + 1)
			if child == nil {
				return nil
			}
			n.Content = append(n.Content, child)
		}
		p.at++
	case '"':
		n.Tag, n.Value = "!!str", p.string()
	default:
		start := p.at
		for p.at < len(p.text) && strings.IndexByte(",]} \t\r\n", p.text[p.at]) < 0 {
			p.at++
		}
		n.Value = string(p.text[start:p.at])
	}
	return n
}

// peek skips white space and separators, which a valid text has in the right places.
func (p *jsonParser) peek() byte {
	for ; ; p.at++ {
		switch c := p.text[p.at]; c {
		case '\n':
			p.line, p.lineStart = p.line+1, p.at+1
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (p *jsonParser) string() string {
	start := p.at
	for p.at++; p.text[p.at] != '"'; p.at++ {
		if p.text[p.at] == '\\' {
			p.at++
		}
	}
	p.at++
	quoted := p.text[start:p.at]
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // part of a valid text
	return s
}
