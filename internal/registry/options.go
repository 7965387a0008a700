package registry

import (
	"encoding/json"
	"reflect"

	"github.com/pkg/errors"
)

// Package json cannot read into an interface. So a part that holds other parts goes through a
// stand-in: a type like its own, with raw JSON wherever it has a P or a slice of P.

var rawType = reflect.TypeFor[json.RawMessage]()

// standIn returns the type to give package json in place of t, which is t if it holds no parts
// or has a JSON form of its own.
func (r *Registry[P]) standIn(t reflect.Type) reflect.Type {
	if marshalsItself(t) {
		return t
	}
	if t.Kind() != reflect.Struct {
		return r.fieldStandIn(t)
	}
	var fields []reflect.StructField
	holdsParts := false
	for field := range t.Fields() {
		if field.IsExported() {
			replaced := r.fieldStandIn(field.Type)
			holdsParts = holdsParts || replaced != field.Type
			fields = append(fields, reflect.StructField{Name: field.Name, Type: replaced, Tag: field.Tag})
		}
	}
	if !holdsParts {
		return t
	}
	return reflect.StructOf(fields)
}

func (r *Registry[P]) fieldStandIn(t reflect.Type) reflect.Type {
	switch part := reflect.TypeFor[P](); {
	case t == part:
		return rawType
	case t.Kind() == reflect.Slice && t.Elem() == part:
		return reflect.SliceOf(rawType)
	}
	return t
}

func marshalsItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

func (r *Registry[P]) marshalOptions(part reflect.Value, depth int) ([]byte, error) {
	if part.Kind() == reflect.Struct && !marshalsItself(part.Type()) {
		for field, value := range part.Fields() {
			if !field.IsExported() && !value.IsZero() && field.Tag.Get("json") != "-" {
				return nil, errors.Errorf("its field %s would be lost; export it", field.Name)
			}
		}
	}
	options := reflect.New(r.standIn(part.Type()))
	err := transfer(options.Elem(), part, func(raw, inner reflect.Value) error {
		data, err := r.marshal(inner.Interface(), depth+1)
		raw.SetBytes(data)
		return err
	})
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(options.Interface())
	return data, errors.WithStack(err)
}

func (r *Registry[P]) unmarshalOptions(data []byte, part reflect.Value, depth int) error {
	options := reflect.New(r.standIn(part.Type()))
	if err := decodeStrictly(data, options.Interface()); err != nil {
		return err
	}
	return transfer(part, options.Elem(), func(inner, raw reflect.Value) error {
		decoded, err := r.unmarshal(raw.Bytes(), depth+1)
		inner.Set(reflect.ValueOf(&decoded).Elem())
		return err
	})
}

// transfer copies between a part and its stand-in, in either direction. It leaves each inner part
// that is present to convert.
func transfer(to, from reflect.Value, convert func(to, from reflect.Value) error) error {
	switch {
	case to.Type() == from.Type():
		to.Set(from)
	case from.IsZero():
	case to.Type() == rawType || from.Type() == rawType:
		return convert(to, from)
	case to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			if err := transfer(to.Index(i), from.Index(i), convert); err != nil {
				return err
			}
		}
	default:
		for field, value := range from.Fields() {
			if !field.IsExported() {
				continue
			}
			if err := transfer(to.FieldByName(field.Name), value, convert); err != nil {
				return err
			}
		}
	}
	return nil
}
