// Command child is the program that package probe compiles inside the user's module, with a
// generated file that fills kinds and functions. It may import only what every API package already
// depends on, and must compile at old language versions.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

var (
	kinds     = map[string]reflect.Type{}
	functions = map[string]reflect.Value{}
)

// request and reply mirror the types of package probe.
type request struct {
	Target  string
	Steps   []string
	Options string
	Input   json.RawMessage
	Convert *conversion
}

type reply struct {
	Outcome     string
	Error       string          `json:",omitempty"`
	Encoded     json.RawMessage `json:",omitempty"`
	EncodeError string          `json:",omitempty"`
	Changed     bool            `json:",omitempty"`
}

func main() {
	out := os.Stdout
	os.Stdout = os.Stderr // what decoders print is no reply
	send := func(r reply) {
		data, _ := json.Marshal(r)
		_, _ = fmt.Fprintf(out, "\ncrdsmith-probe:%s\n", data)
	}
	send(reply{Outcome: "ok"})
	in := json.NewDecoder(bufio.NewReader(os.Stdin))
	for {
		var req request
		err := in.Decode(&req)
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			panic(err)
		}
		r, finished := limited(func() reply { return answer(req) })
		send(r)
		if !finished {
			return // the only way to stop a goroutine
		}
	}
}

func answer(req request) (r reply) {
	defer func() {
		if p := recover(); p != nil {
			r = reply{Outcome: "panicked", Error: fmt.Sprint("panic: ", p)}
		}
	}()
	if req.Convert != nil {
		return req.Convert.run(req.Input)
	}
	if parse, ok := functions[req.Target]; ok {
		return call(parse, req.Input)
	}
	t, err := descend(kinds[req.Target], req.Steps)
	if err != nil {
		return reply{Outcome: "invalid", Error: err.Error()}
	}
	// As a field of its own, the value meets the options of the tag that it has in its struct.
	tag := reflect.StructTag("json:" + strconv.Quote("v,"+req.Options))
	holder := reflect.StructOf([]reflect.StructField{{Name: "V", Type: t, Tag: tag}})
	return roundTrip(holder, req.Input)
}

func descend(t reflect.Type, steps []string) (reflect.Type, error) {
	if t == nil {
		return nil, errors.New("not compiled into the probe")
	}
	for _, step := range steps {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch kind := t.Kind(); {
		case step == "[*]" && (kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map):
			t = t.Elem()
		case step == "[key]" && kind == reflect.Map:
			t = reflect.MapOf(t.Key(), reflect.TypeOf(true))
		case kind == reflect.Struct:
			field, ok := t.FieldByName(step)
			if !ok {
				return nil, fmt.Errorf("%s has no field %s", t, step)
			}
			t = field.Type
		default:
			return nil, fmt.Errorf("%s has no %s", t, step)
		}
	}
	return t, nil
}

func roundTrip(holder reflect.Type, input json.RawMessage) (r reply) {
	type envelope struct {
		V json.RawMessage `json:"v,omitempty"`
	}
	data, _ := json.Marshal(envelope{input})
	first := reflect.New(holder)
	if err := kjson.Unmarshal(data, first.Interface()); err != nil {
		return reply{Outcome: "refused", Error: err.Error()}
	}

	defer func() {
		if p := recover(); p != nil {
			r = reply{Outcome: "ok", EncodeError: fmt.Sprint("panic: ", p)}
		}
	}()
	data, err := json.Marshal(first.Interface())
	if err != nil {
		return reply{Outcome: "ok", EncodeError: err.Error()}
	}
	var written envelope
	_ = json.Unmarshal(data, &written) // Marshal has just produced it
	second := reflect.New(holder)
	if err := kjson.Unmarshal(data, second.Interface()); err != nil {
		return reply{Outcome: "ok", Encoded: written.V, Changed: true}
	}
	return reply{Outcome: "ok", Encoded: written.V, Changed: !same(first.Elem(), second.Elem())}
}

func call(parse reflect.Value, input json.RawMessage) reply {
	t := parse.Type()
	if t.Kind() != reflect.Func || t.NumIn() != 1 || t.In(0).Kind() != reflect.String {
		return failure("invalid", "want a function of one string, not %s", t)
	}
	var text string
	if err := json.Unmarshal(input, &text); err != nil {
		return reply{Outcome: "invalid", Error: err.Error()}
	}
	results := parse.Call([]reflect.Value{reflect.ValueOf(text).Convert(t.In(0))})
	if len(results) == 0 {
		return reply{Outcome: "ok"}
	}
	switch last := results[len(results)-1].Interface().(type) {
	case error:
		return reply{Outcome: "refused", Error: last.Error()}
	case bool:
		if !last {
			return reply{Outcome: "refused", Error: "it returns false"}
		}
	case []string: // the convention of apimachinery's validation functions
		if len(results) == 1 && len(last) > 0 {
			return reply{Outcome: "refused", Error: last[0]}
		}
	}
	return reply{Outcome: "ok"}
}
