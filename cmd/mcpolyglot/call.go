package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"

	"github.com/mcpolyglot/mcpolyglot/gateway"
)

type callCmd struct {
	configFlags
	Agent string `placeholder:"ID" help:"Call as this agent."`
	Tool  string `arg:"" help:"The tool, such as shop_query or shop.query."`
	JSON  string `arg:"" name:"json" optional:"" default:"{}" help:"The arguments, as a JSON object."`
}

func (c *callCmd) Run(ctx context.Context) error {
	if !jsontext.Value(c.JSON).IsValid() {
		return errors.New(`the arguments are not JSON: write them like '{"sql": "SELECT 1"}'`)
	}
	config, err := c.load()
	if err != nil {
		return err
	}
	g, err := openGateway(config, c.Agent, newLog().Level(zerolog.WarnLevel))
	if err != nil {
		return err
	}
	defer g.Close()
	ctx, stop := untilSignal(ctx)
	defer stop()
	request := gateway.Request{Tool: c.Tool, Args: []byte(c.JSON)}
	request.Agent = c.Agent
	reply := g.Call(ctx, request)
	defer reply.Release()
	if reply.IsError {
		return errors.New(reply.Text())
	}
	_, err = fmt.Println(reply.Text())
	return err
}
