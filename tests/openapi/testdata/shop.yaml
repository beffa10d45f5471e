openapi: 3.0.3
info: {title: Shop, version: "1"}
servers: [{url: "http://ignored.invalid"}]
x-shared: &list {type: array, items: {type: string}}
paths:
  /users:
    get:
      operationId: listUsers
      summary: List the users
      tags: [people]
      parameters:
        - {name: limit, in: query, required: true, schema: {type: integer, minimum: 1, maximum: 100}}
        - {name: state, in: query, schema: {type: string, enum: [on, off]}}
        - {name: since, in: query, schema: {type: string, format: date}}
        - {name: id, in: query, schema: {type: array, items: {type: integer}}}
        - {name: tags, in: query, explode: false, schema: *list}
        - {name: any, in: query, style: pipeDelimited, schema: {<<: *list, maxItems: 2}}
        - {name: page, in: query, style: deepObject, explode: true, schema: {type: object, properties: {size: {type: integer}}}}
        - {name: extra, in: query, schema: {type: object}}
        - {name: where, in: query, content: {application/json: {schema: {type: object}}}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: Authorization, in: header, required: true, schema: {type: string}}
        - {name: X-Shop-Key, in: header, schema: {type: string}}
        - {name: Host, in: header, schema: {type: string}}
        - {name: Range, in: header, schema: {type: string}}
      responses:
        200: {description: ok, content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}}
    post:
      operationId: addUsers
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/User"}}}}
  /users/export:
    get: {operationId: exportUsers}
  /users/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getUser
      responses:
        200: {description: ok, content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}}
    put:
      operationId: putUser
      requestBody: {content: {application/xml: {}, application/json: {schema: {$ref: "#/components/schemas/User"}}}}
    delete: {operationId: deleteUser}
  /users/{id}/orders/{order}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {name: order, in: path, required: true, schema: {type: string}}
    get:
      parameters: [{name: order, in: path, required: true, schema: {type: integer}}]
  /maps/{label}/x{matrix}:
    get:
      operationId: getMap
      parameters:
        - {name: label, in: path, style: label, explode: true, schema: {}}
        - {name: matrix, in: path, style: matrix, explode: true, schema: {}}
  /login:
    post:
      operationId: login
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object, required: [user], properties: {user: {type: string}, days: {type: integer}}}
            encoding: {meta: {style: deepObject}}
  /files:
    post:
      operationId: upload
      requestBody:
        content: {multipart/form-data: {schema: {type: object, properties: {file: {type: string, format: binary}}}}}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Shop-Key}
  parameters:
    id: {name: id, in: path, required: true, description: The user, schema: {type: string}}
  schemas:
    User:
      type: object
      required: [id, name]
      additionalProperties: false
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, minLength: 1}
        ssn: {type: string, nullable: true}
        phone: {type: string, pattern: "^\\d+$"}
        boss: {$ref: "#/components/schemas/User"}
