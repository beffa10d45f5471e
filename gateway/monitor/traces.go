package monitor

import (
	"context"
	"time"

	"github.com/rs/zerolog"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpolyglot/mcpolyglot/gateway"
	"github.com/mcpolyglot/mcpolyglot/gateway/audit"
	"github.com/mcpolyglot/mcpolyglot/gateway/redact"
)

type traces struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// startTraces returns nil when traces are off. Other programs share their settings, so one that we cannot follow only warns.
func startTraces(g *gateway.Gateway, log zerolog.Logger) *traces {
	collector, err := collectorFromEnvironment()
	if err != nil {
		log.Warn().Err(err).Msg("traces.off")
	}
	if collector == nil {
		return nil
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		log.Warn().Str("error", redact.Scrub(err.Error())).Msg("traces.export_failed")
	}))
	service := resource.NewSchemaless(attribute.String("service.name", g.Config().Server.Name), attribute.String("service.version", g.Version()))
	provider := sdk.NewTracerProvider(sdk.WithBatcher(otlptrace.NewUnstarted(collector)), sdk.WithResource(withEnvironment(service)))
	return &traces{provider, provider.Tracer("mcpolyglot")}
}

// withEnvironment lets OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES have the last word.
func withEnvironment(defaults *resource.Resource) *resource.Resource {
	merged, _ := resource.Merge(defaults, resource.Environment()) // only differing schemas fail, and defaults has none
	return merged
}

func (t *traces) record(tool, code string, from gateway.Trace, e *audit.Entry) {
	parent := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": from.Parent, "tracestate": from.State})
	_, span := t.tracer.Start(parent, "tools/call "+tool, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(e.Start))
	defer span.End()
	span.SetAttributes(
		attribute.String("mcp.method.name", "tools/call"),
		attribute.String("gen_ai.tool.name", tool),
		attribute.String("mcpolyglot.agent", e.Agent),
		attribute.String("mcpolyglot.decision", e.Decision()))
	if code != "" {
		span.SetAttributes(attribute.String("error.type", code))
		span.SetStatus(codes.Error, code)
	} else if e.Record.HasRows {
		span.SetAttributes(attribute.Int("mcpolyglot.rows", e.Record.Rows))
	}
}

func (t *traces) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		otel.Handle(err)
	}
}
