// Drives the gateway with both generations of the official TypeScript SDK, over both transports.
import assert from 'node:assert/strict'
import * as v2 from '@modelcontextprotocol/client'
import * as v2stdio from '@modelcontextprotocol/client/stdio'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'

const { BINARY, CONFIG, MCP_URL } = process.env
const v1 = { Client, StdioClientTransport, StreamableHTTPClientTransport }

for (const [sdk, options] of [[v1, {}], [{ ...v2, ...v2stdio }, {}], [{ ...v2, ...v2stdio }, { versionNegotiation: { mode: 'auto' } }]]) {
  for (const transport of [
    new sdk.StdioClientTransport({ command: BINARY, args: ['serve', '--agent', 'bot', '-c', CONFIG], stderr: 'ignore' }),
    new sdk.StreamableHTTPClientTransport(new URL(MCP_URL), { requestInit: { headers: { Authorization: 'Bearer bot' } } }),
  ]) {
    const client = new sdk.Client({ name: 'typescript', version: '1' }, options)
    await client.connect(transport)
    assert.match(client.getInstructions(), /db \(sqlite\)/)
    const { tools } = await client.listTools()
    assert.equal(tools.find((tool) => tool.name === 'db_query').annotations.readOnlyHint, true)

    const answer = await client.callTool({ name: 'db_query', arguments: { sql: 'SELECT note FROM orders WHERE id = ?', params: '[1]' } })
    assert.equal(answer.structuredContent, undefined)
    assert.deepEqual(JSON.parse(answer.content[0].text.split('\n')[2]).rows, [{ note: 'seven' }])
    assert.equal((await client.callTool({ name: 'db_query', arguments: {} })).isError, true)
    await assert.rejects(client.callTool({ name: 'nothing' }), /Unknown tool/)

    console.log('passed', client.getNegotiatedProtocolVersion?.() ?? 'v1')
    await client.close()
  }
}
