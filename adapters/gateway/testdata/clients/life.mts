// Takes a thing through its life. The arguments are the gateway's URL and a token.
import createClient from "openapi-fetch";
import type { paths } from "./contract.js";

declare const process: { argv: string[] };

const [baseUrl, token] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });

async function answer<T>(request: Promise<{ data?: T; error?: unknown }>): Promise<T> {
  const { data, error } = await request;
  if (error) throw new Error(JSON.stringify(error));
  return data as T;
}

const namespace = "typescript";
const creation = { params: { path: { namespace } }, body: { name: "typescript", size: 1 } };
const plan = await answer(client.POST("/sample/v1/namespaces/{namespace}/thing/-/plan", creation));
const made = await answer(client.POST("/sample/v1/namespaces/{namespace}/thing", creation));
const thing = "/sample/v1/namespaces/{namespace}/thing/{id}";
const params = { path: { namespace, id: made.id! } };
const got = await answer(client.GET(thing, { params }));
const put = await answer(client.PUT(thing, { params, body: { ...got, name: got.name!, rules: null, members: null, endpoints: null, settings: null, mount: [], label: [] } }));
const patched = await answer(client.PATCH(thing, { params, body: { size: 2 } }));
await answer(client.DELETE(thing, { params }));
const gone = await client.GET(thing, { params });
console.log(plan.action, made.size, put.revision, patched.size, gone.error?.code);
