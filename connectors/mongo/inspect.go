package mongo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/mcpolyglot/mcpolyglot/connectors"
	"github.com/mcpolyglot/mcpolyglot/schema"
	"github.com/mcpolyglot/mcpolyglot/schema/policy"
)

func (c *connector) Inspect(ctx context.Context, g *schema.Grant) (*connectors.Inspection, error) {
	found := new(connectors.Inspection)
	err := c.use(ctx, g, c.poolOf(c.source.Grant), func(s *session) error {
		*found = connectors.Inspection{Protection: []connectors.Protection{s.protection(ctx, s.client.options)}}
		if err := s.inspectAccount(ctx, found); err != nil {
			return err
		}
		if err := s.loadCatalog(ctx, s.started); err != nil {
			return err
		}
		return s.inspectPolicy(ctx, found)
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (s *session) inspectPolicy(ctx context.Context, found *connectors.Inspection) error {
	misfits, err := s.misfits(ctx, s.grant.Policy)
	if err != nil {
		return err
	}
	for _, misfit := range slices.Concat(misfits, s.catalog.inventory.IdlePatterns(s.grant.Policy)) {
		found.Findings = append(found.Findings, connectors.MisfitFinding(misfit))
	}
	for _, name := range s.catalog.names {
		if err := s.inspectCollection(ctx, s.catalog.collections[name], found); err != nil {
			return err
		}
	}
	if s.grant == s.source.Grant {
		found.Findings = append(found.Findings, strayDescriptions(s.source, found.Resources)...)
	}
	return nil
}

// powerfulRoles are the built-in roles that can do more than read.
var powerfulRoles = setOf("root __system dbOwner dbAdmin userAdmin readWrite restore clusterAdmin clusterManager hostManager " +
	"readWriteAnyDatabase userAdminAnyDatabase dbAdminAnyDatabase atlasAdmin")

func (s *session) inspectAccount(ctx context.Context, found *connectors.Inspection) error {
	var status struct {
		AuthInfo struct {
			Roles []struct{ Role string } `bson:"authenticatedUserRoles"`
		} `bson:"authInfo"`
	}
	start := time.Now()
	if err := s.client.Database(s.database).RunCommand(ctx, op("connectionStatus", 1)).Decode(&status); err != nil {
		return err
	}
	found.Latency = time.Since(start)
	for _, granted := range status.AuthInfo.Roles {
		if powerfulRoles[granted.Role] {
			found.Findings = append(found.Findings, connectors.Finding{
				Warning: granted.Role != "root" && granted.Role != "__system" || s.isLocal(),
				Account: true,
				Message: fmt.Sprintf("the account has the role %q, and the gateway only reads", granted.Role),
				Fix:     fmt.Sprintf(`Connect as a user made with db.createUser({user: "mcpolyglot", pwd: passwordPrompt(), roles: [{role: "read", db: %q}]}).`, s.database),
			})
		}
	}
	return nil
}

func (s *session) inspectCollection(ctx context.Context, c *collection, found *connectors.Inspection) error {
	name, layers := nameOf(c.name), s.grant.Policy.Layers
	resource := connectors.Resource{Name: name, Kind: "collection", Access: policy.Read}
	if c.view {
		resource.Kind = "view"
	}
	if c.view {
		resource.Definition = fmt.Sprint(c.viewOn, c.pipeline)
		resource.Opened = slices.ContainsFunc(layers, func(l *policy.Layer) bool { return l.Lists(name) && l.RestrictsAnything() })
	}
	var err error
	if resource.Reason, err = s.whyHidden(ctx, c); err != nil {
		return err
	}
	if resource.Reason != "" {
		if resource.Access = policy.None; name.System {
			return nil
		}
	}
	report := func(finding connectors.Finding) {
		if !slices.Contains(found.Findings, finding) {
			found.Findings = append(found.Findings, finding)
		}
	}

	// A fleet's grants are inspected one after another, and all see the same documents.
	stored, err := s.samples.get(ctx, c.name, time.Time{}, func(*sample) (*sample, error) { return s.storedSample(ctx, c) })
	if ctx.Err() == nil && (isQueryError(err) || isTimeout(err)) {
		report(connectors.Finding{
			Warning: true,
			Message: fmt.Sprintf("the fields of %q could not be sampled: %s", c.name, messageOf(s.explain(err))),
			Fix:     "Check that the account can read it, or hide it in policy.tables.",
		})
	} else if err != nil {
		return err
	}
	for _, path := range stored.paths() {
		var types []string
		for _, t := range stored.fields[path].types {
			types = append(types, typeName(t))
		}
		slices.Sort(types)
		resource.Fields = append(resource.Fields, connectors.Field{Name: path, Type: strings.Join(slices.Compact(types), "|")})
	}
	resource.Fields = connectors.Judged(resource.Fields, s.grant.Policy.Fields(c.name))
	misfits, err := s.fieldMisfits(ctx, c, s.grant.Policy, stored.paths())
	if err != nil {
		return err
	}
	for _, misfit := range misfits {
		report(connectors.MisfitFinding(misfit))
	}

	for _, layer := range layers {
		for _, filter := range layer.RowFilters(name) {
			resource.Filters = append(resource.Filters, filter.Text)
		}
	}
	if err := s.tryFilters(ctx, c); err != nil && resource.Access != policy.None {
		report(connectors.Finding{Message: messageOf(s.explain(err)), Fix: "Mend the filter in policy.rowFilters: it is a query document, as find takes."})
	}
	found.Resources = append(found.Resources, resource)
	return nil
}

// storedSample reads a collection with no policy. It is for the operator.
func (s *session) storedSample(ctx context.Context, c *collection) (*sample, error) {
	if s.locked != nil {
		return s.locked[c.name], nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.grant.Timeout()/2)
	defer cancel()
	found := &sample{entersArrays: true, fields: map[string]*sampledField{}}
	for _, stages := range samplePipelines(c, true) {
		err := s.each(ctx, aggregate(c.name, stages, 2*sampleEnd), func(raw bson.Raw) (bool, error) {
			found.add("", raw, policy.Position{})
			return true, nil
		})
		if err != nil {
			return found, err
		}
	}
	return found, nil
}

// tryFilters checks a collection's row filters, and has the server parse those that need no attribute.
func (s *session) tryFilters(ctx context.Context, c *collection) error {
	t, complete := &target{collection: c}, true
	err := s.bindFilters(t, func(name string) (schema.Scalar, error) {
		complete = false
		return anyAttribute(name)
	})
	if err != nil || !complete || len(t.filter) == 0 || s.locked != nil {
		return err
	}
	never := op("$match", op("$expr", false))
	err = s.each(ctx, aggregate(c.name, []bson.D{never, op("$match", allOf(t.filter))}, 1), func(bson.Raw) (bool, error) { return false, nil })
	if isQueryError(err) {
		return invalid("The server refuses the row filter on %q: %s", c.name, messageOf(s.explain(err)))
	}
	return err
}
