package main

import (
	"fmt"

	"github.com/mcpolyglot/mcpolyglot/schema"
)

type schemaCmd struct {
	Format string `enum:"cue,jsonschema" default:"cue" help:"cue for cue vet, or jsonschema for editors."`
}

func (c *schemaCmd) Run() error {
	if c.Format == "cue" {
		_, err := fmt.Print(schema.CUE)
		return err
	}
	text, err := schema.JSONSchema()
	if err == nil {
		_, err = fmt.Printf("%s\n", text)
	}
	return err
}
