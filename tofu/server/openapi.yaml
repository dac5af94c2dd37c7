openapi: 3.0.3
info:
  title: nigari
  version: "1"
  description: |
    The API of `nigari serve`. Every answer carries `Nigari-API-Version: 1`, and a request may
    send that header to be refused by a server that speaks another version.

    The server takes its routes, and what each needs, from this document:

    - `x-permission` is needed in the path's namespace or, with none, in each that the request
      touches. `none` needs no token, and `any` needs a valid one.
    - `x-or-permission` serves instead.
    - `x-further-permissions` are needed too, each in the case that it names.
    - `x-all-namespaces` asks for the permission on the whole server.
    - `x-any-namespace` is content with the permission in whichever namespace.
    - `x-any-query` ignores parameters that it does not name.
security: [bearer: [], cookie: []]
paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the process answers
      x-permission: none
      security: []
      responses:
        "200": {description: It does., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /readyz:
    get:
      operationId: ready
      summary: Whether the server is at work, and if not, why
      x-permission: none
      security: []
      responses:
        "200": {description: It is., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics, which name no tenant
      x-permission: metrics:read
      responses:
        "200": {description: The metrics., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /.well-known/openid-configuration:
    get:
      operationId: getDiscovery
      summary: The discovery document of the runs' issuer
      x-permission: none
      security: []
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /.well-known/jwks.json:
    get:
      operationId: getKeys
      summary: The public keys of the runs' issuer
      x-permission: none
      security: []
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/issuer:
    get:
      operationId: getIssuer
      summary: Both of those, with the issuer's URL
      x-permission: none
      security: []
      responses:
        "200": {description: The document., content: {application/json: {schema: {$ref: "#/components/schemas/Issuer"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/openapi.json:
    get:
      operationId: getDocument
      summary: This document
      x-permission: none
      security: []
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/whoami:
    get:
      operationId: whoami
      summary: Who the caller is, and what it may do
      x-permission: any
      responses:
        "200": {description: The caller., content: {application/json: {schema: {$ref: "#/components/schemas/Whoami"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/session:
    post:
      operationId: signIn
      summary: Trade the bearer token for a browser's cookie
      description: >-
        The cookie is HttpOnly and SameSite=Strict, and every server of the store accepts it. It lasts twelve
        hours, and only while the token does. A request that changes anything must send csrfToken with it,
        as the header Nigari-CSRF-Token; whoami gives it again.
      x-permission: any
      security: [bearer: []]
      responses:
        "200": {description: The caller. The answer sets the cookie., content: {application/json: {schema: {$ref: "#/components/schemas/Whoami"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: signOut
      summary: Remove the cookie, and end a person's session
      x-permission: any
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/oidc/session:
    post:
      operationId: exchangeIDToken
      summary: Trade an OIDC ID token, sent as the bearer token, for a session token
      description: >-
        An ID token is accepted once.
      x-permission: none
      security: [bearer: []]
      responses:
        "200": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sso:
    get:
      operationId: getSSO
      summary: Where people sign in
      description: Without single sign-on, this and the routes for logins and sessions answer 404.
      x-permission: none
      security: []
      responses:
        "200": {description: The address., content: {application/json: {schema: {$ref: "#/components/schemas/SSO"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/login:
    get:
      operationId: beginLogin
      summary: Send a browser to the provider to sign in
      x-permission: none
      security: []
      parameters: [$ref: "#/components/parameters/page", $ref: "#/components/parameters/challenge", $ref: "#/components/parameters/port", $ref: "#/components/parameters/elevate"]
      responses:
        "303": {description: To the provider. The answer sets a cookie for the callback.}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: redeemLogin
      summary: Trade the code of a sign-in for a session token
      description: A code works once, within five minutes.
      x-permission: none
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Redemption"}}}}
      responses:
        "200": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/callback:
    get:
      operationId: finishLogin
      summary: Take a browser back from the provider
      x-permission: none
      x-any-query: true
      security: []
      responses:
        "200": {description: A page with the code for a program that named no port., content: {text/html: {}}}
        "303": {description: "To the console, with its cookie; or to a program's port, with its code."}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions:
    get:
      operationId: listSessions
      summary: List the caller's sessions, and those of the people in all of whose namespaces it holds tokens:read
      x-permission: any
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SessionPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/sessions/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    delete:
      operationId: revokeSession
      summary: End a person's session
      x-permission: any
      x-further-permissions:
        tokens:write: in all of that person's namespaces, unless it is the caller's own
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tenants:
    get:
      operationId: listTenants
      summary: The caller's namespaces that hold Workspaces
      x-permission: workspaces:read
      responses:
        "200": {description: Their names., content: {application/json: {schema: {$ref: "#/components/schemas/Names"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces:
    get:
      operationId: listNamespaces
      summary: List the Namespace objects that the caller reaches
      x-permission: namespaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/NamespacePage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: getNamespace
      summary: Read a Namespace
      x-permission: namespaces:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putNamespace
      summary: Store a Namespace
      x-permission: namespaces:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Namespace"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteNamespace
      summary: Delete a Namespace
      x-permission: namespaces:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workspaces:
    get:
      operationId: listAllWorkspaces
      summary: List the Workspaces of all the caller's namespaces
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/WorkspacePage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listWorkspaces
      summary: List a namespace's Workspaces
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/WorkspacePage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getWorkspace
      summary: Read a Workspace with its status
      x-permission: workspaces:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putWorkspace
      summary: Store a Workspace and run it
      description: >-
        A local module is named by the digest of a snapshot that was uploaded before.
      x-permission: workspaces:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Workspace"}}}}
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteWorkspace
      summary: Delete a Workspace by its deletionPolicy
      x-permission: workspaces:delete
      x-further-permissions:
        workspaces:destroy: if a deletionPolicy is Destroy
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/providers:
    get:
      operationId: listAllProviders
      summary: List the Providers of all the caller's namespaces
      x-permission: providers:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ProviderPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/providers:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listProviders
      summary: List a namespace's Providers
      x-permission: providers:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/ProviderPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/providers/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getProvider
      summary: Read a Provider
      x-permission: providers:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Provider"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putProvider
      summary: Store a Provider
      x-permission: providers:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Provider"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteProvider
      summary: Delete a Provider
      x-permission: providers:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/secrets:
    get:
      operationId: listAllSecrets
      summary: List the Secrets of all the caller's namespaces
      x-permission: secrets:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SecretPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/secrets:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listSecrets
      summary: List a namespace's Secrets
      x-permission: secrets:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/SecretPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/secrets/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getSecret
      summary: Read a Secret, without its values
      x-permission: secrets:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Secret"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putSecret
      summary: Store a Secret
      x-permission: secrets:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Secret"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteSecret
      summary: Delete a Secret
      x-permission: secrets:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/remotestates:
    get:
      operationId: listAllRemoteStates
      summary: List the RemoteStates of all the caller's namespaces
      x-permission: remotestates:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RemoteStatePage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/remotestates:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listRemoteStates
      summary: List a namespace's RemoteStates
      x-permission: remotestates:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RemoteStatePage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/remotestates/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getRemoteState
      summary: Read a RemoteState
      x-permission: remotestates:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/RemoteState"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putRemoteState
      summary: Store a RemoteState
      x-permission: remotestates:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RemoteState"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRemoteState
      summary: Delete a RemoteState
      x-permission: remotestates:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/notifications:
    get:
      operationId: listAllNotifications
      summary: List the Notifications of all the caller's namespaces
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/NotificationPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/notifications:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listNotifications
      summary: List a namespace's Notifications
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/NotificationPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/notifications/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getNotification
      summary: Read a Notification
      x-permission: workspaces:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Notification"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putNotification
      summary: Store a Notification
      x-permission: workspaces:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Notification"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteNotification
      summary: Delete a Notification
      x-permission: workspaces:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/repositories:
    get:
      operationId: listAllRepositories
      summary: List the Repositories of all the caller's namespaces
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RepositoryPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/repositories:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listRepositories
      summary: List a namespace's Repositories
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/selector", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RepositoryPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/repositories/{name}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getRepository
      summary: Read a Repository
      x-permission: workspaces:read
      responses:
        "200": {description: The object., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Repository"}}}}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putRepository
      summary: Store a Repository
      x-permission: namespaces:write
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/ifNoneMatch", $ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Repository"}}}}
      responses:
        "200": {description: "What changed, or in a dry run would.", headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        "201": {description: It was created., headers: {ETag: {$ref: "#/components/headers/ETag"}}, content: {application/json: {schema: {$ref: "#/components/schemas/Difference"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteRepository
      summary: Delete a Repository
      x-permission: namespaces:delete
      parameters: [$ref: "#/components/parameters/ifMatch", $ref: "#/components/parameters/dryRun"]
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/repositories/{name}/sync:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: sync
      summary: Have the Repository looked at now
      x-permission: runs:plan
      responses:
        "200": {description: It was asked for., content: {application/json: {schema: {$ref: "#/components/schemas/SyncRequest"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/repositories/{name}/webhook:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: webhook
      summary: Take a forge's delivery, which does as sync
      description: It must be signed with the key webhookSecret of the Repository's Secret. Nothing is read from its body.
      x-permission: none
      security: []
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/repositories/{name}/pulls/{number}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/number"]
    get:
      operationId: getPullRequestPlan
      summary: The last plan of a pull request
      x-permission: workspaces:read
      responses:
        "200": {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/PullRequestPlan"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/graph:
    get:
      operationId: getGraph
      summary: The caller's Workspaces with their parents and status
      description: >-
        It comes from the server's view, which has another process's change within two seconds. With the header
        "Cache-Control: no-cache" it is read from the store. The lists of Workspaces, tenants and all runs, and
        find, are read from the store unless they are asked with "Cache-Control: max-stale".
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/inNamespace"]
      responses:
        "200": {description: "The graph, without other tenants' Workspaces.", content: {application/json: {schema: {$ref: "#/components/schemas/Graph"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/changes:
    get:
      operationId: followChanges
      summary: Be told when something in the caller's namespaces may have changed
      description: >-
        The first line says that it has, so read after that. A line without changed only keeps the connection
        open. The answer ends when the caller's access or the store is lost; ask again to learn which.
      x-permission: workspaces:read
      responses:
        "200": {description: "A line of JSON for each change, at most two a second.", content: {application/x-ndjson: {schema: {type: object, properties: {changed: {type: boolean}}}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/find:
    get:
      operationId: find
      summary: Who owns a resource, or who uses a module, a provider or OpenTofu
      description: >-
        The parameters narrow one another. With module, provider, opentofu or version the answer has uses,
        and otherwise resources. It comes from an index that holds no sensitive value.
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/inNamespace", $ref: "#/components/parameters/inWorkspace", $ref: "#/components/parameters/text", $ref: "#/components/parameters/type", $ref: "#/components/parameters/contested", $ref: "#/components/parameters/module", $ref: "#/components/parameters/provider", $ref: "#/components/parameters/opentofu", $ref: "#/components/parameters/constraint", $ref: "#/components/parameters/most"]
      responses:
        "200": {description: What the caller's namespaces have., content: {application/json: {schema: {$ref: "#/components/schemas/Found"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/runs:
    get:
      operationId: listAllRuns
      summary: The finished runs of all the caller's Workspaces, newest first
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/inNamespace", $ref: "#/components/parameters/since", $ref: "#/components/parameters/allRuns", $ref: "#/components/parameters/most"]
      responses:
        "200": {description: The newest of them., content: {application/json: {schema: {$ref: "#/components/schemas/RunPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/snapshots/{digest}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/digest"]
    get:
      operationId: getSnapshot
      summary: Whether a local module's snapshot is stored
      x-permission: workspaces:write
      x-or-permission: runs:plan
      responses:
        "204": {description: It is.}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: putSnapshot
      summary: Upload a local module's snapshot
      x-permission: workspaces:write
      x-or-permission: runs:plan-unstored
      requestBody: {required: true, content: {application/octet-stream: {schema: {type: string, format: binary}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/apply:
    post:
      operationId: apply
      summary: Store manifests, then run their Workspaces and dependents
      description: >-
        Dependents in namespaces that the caller does not reach are no part of the operation. The scheduler runs them.
      x-permission: runs:apply
      x-further-permissions:
        workspaces:write: for each Workspace or Notification
        providers:write: for each Provider
        secrets:write: for each Secret
        remotestates:write: for each RemoteState
        namespaces:write: for each Namespace or Repository
        runs:approve: with approvals
        workspaces:delete: for each Workspace that is pruned
        workspaces:destroy: if its deletionPolicy is Destroy
      parameters: [$ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}}
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Differences"}}}}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/plan:
    post:
      operationId: plan
      summary: Show what apply would change
      description: >-
        The plans are not stored, so they are made for as long as this request lasts.
      x-permission: runs:plan
      x-further-permissions:
        runs:plan-unstored: if a manifest is not the stored one, or is a Secret, and to upgrade providers
        namespaces:write: for a Namespace that is not the stored one
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ApplyRequest"}}}}
      responses:
        "200": {description: "One PlanLine a line, as the plans are made. The last has the report or a problem.", content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/PlanLine"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/plan-deletion:
    post:
      operationId: planDeletion
      summary: Show what deleting some Workspaces would destroy, children first
      description: As with plan, nothing is stored.
      x-permission: runs:plan
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PlanDeletionRequest"}}}}
      responses:
        "200": {description: As for plan., content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/PlanLine"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/refresh:
    post:
      operationId: refresh
      summary: Make the periodic run of some Workspaces now
      x-permission: runs:plan
      x-further-permissions:
        runs:apply: if a refresh.mode is apply
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RefreshRequest"}}}}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/delete:
    post:
      operationId: delete
      summary: Delete objects of any kinds, Workspaces first and children before parents
      x-permission: workspaces:delete
      x-further-permissions:
        providers:delete: for each Provider
        secrets:delete: for each Secret
        remotestates:delete: for each RemoteState
        namespaces:delete: for each Namespace or Repository
        workspaces:destroy: if a deletionPolicy is Destroy
      parameters: [$ref: "#/components/parameters/dryRun"]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/DeleteRequest"}}}}
      responses:
        "200": {description: What a dry run found., content: {application/json: {schema: {$ref: "#/components/schemas/Deletions"}}}}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/operations/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getOperation
      summary: Follow an operation
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/cursor", $ref: "#/components/parameters/wait"]
      responses:
        "200": {description: What has happened since the cursor., content: {application/json: {schema: {$ref: "#/components/schemas/Progress"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: withdrawOperation
      summary: Drop what an operation has queued, and cancel what it runs
      x-permission: workspaces:read
      x-further-permissions:
        runs:cancel: unless the caller submitted it
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/operations/{id}/answers:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: answer
      summary: Answer a question of an interactive operation that the caller submitted
      x-permission: workspaces:read
      x-further-permissions:
        runs:approve: for a yes to a plan that needs approval
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/outputs:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getOutputs
      summary: The outputs that a Workspace or a RemoteState shares with the caller
      description: >-
        The producer's readers and sensitive decide, whichever namespaces the caller is bound to.
        To another tenant, one that shares nothing is answered like one that does not exist.
      x-permission: outputs:read
      x-further-permissions:
        outputs:read-sensitive: or sensitive outputs are withheld
      x-any-namespace: true
      responses:
        "200": {description: The outputs., content: {application/json: {schema: {$ref: "#/components/schemas/Outputs"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/outputs/all:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getAllOutputs
      summary: All the outputs, for those whose Workspace or RemoteState it is
      x-permission: workspaces:read
      x-further-permissions:
        outputs:read: always
        outputs:read-sensitive: with sensitive=true
      parameters: [$ref: "#/components/parameters/sensitive"]
      responses:
        "200": {description: The outputs., content: {application/json: {schema: {$ref: "#/components/schemas/Outputs"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/plan:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: getPlan
      summary: The last plan, as a diff
      x-permission: workspaces:read
      responses:
        "200": {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/Review"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/approve:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: approve
      summary: Apply a plan that waits, then run the dependents
      x-permission: runs:approve
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PlanDecision"}}}}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/reject:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: reject
      summary: Turn down a plan that waits
      x-permission: runs:approve
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/PlanDecision"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/cancel:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: cancel
      summary: Stop the run gracefully, and answer when it has stopped
      x-permission: runs:cancel
      parameters: [$ref: "#/components/parameters/run"]
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/unlock:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: unlock
      summary: Break one lock
      x-permission: state:unlock
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/UnlockRequest"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/suspension:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    put:
      operationId: suspend
      summary: Keep new runs from starting
      x-permission: workspaces:suspend
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SuspendRequest"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: resume
      summary: Lift a suspension
      x-permission: workspaces:suspend
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/exec:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    post:
      operationId: exec
      summary: Run a command in the Workspace's directory, under its lock
      description: >-
        It passes no gate, and its output is not masked. It has no terminal. If this request
        ends first, the command is interrupted, and its state is kept.
      x-permission: workspaces:exec
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ExecRequest"}}}}
      responses:
        "200": {description: "One ExecLine a line. The first has the id, and the last is done.", content: {application/x-ndjson: {schema: {$ref: "#/components/schemas/ExecLine"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/exec/{id}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/id"]
    post:
      operationId: execInput
      summary: Send input or an interrupt to one's own command
      description: Only the replica that runs the command knows it. The answer comes when the input was taken.
      x-permission: workspaces:exec
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/ExecInput"}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/runs:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: listRuns
      summary: List the runs, newest first
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/RunPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: startRun
      summary: Run the stored manifest
      x-permission: runs:apply
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}}
      responses:
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/runs/{id}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/id"]
    get:
      operationId: getRun
      summary: Read a run, which may be queued or running
      x-permission: workspaces:read
      responses:
        "200": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/runs/{id}/logs:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/id"]
    get:
      operationId: getLog
      summary: A run's output, with secrets masked
      description: >-
        The ID "latest" means the newest run. To resume, give the ID from Nigari-Run, and the bytes read as offset.
      x-permission: logs:read
      parameters: [$ref: "#/components/parameters/follow", $ref: "#/components/parameters/offset"]
      responses:
        "200": {description: The log. It is whole only if the answer ends cleanly., headers: {Nigari-Run: {description: The run's ID., schema: {type: string}}}, content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/state:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    description: OpenTofu's http backend, as its address, lock_address and unlock_address. The token is the password.
    get:
      operationId: readState
      summary: Read the state, secrets included
      x-permission: state:read
      security: [bearer: [], basic: []]
      responses:
        "200": {description: The state., content: {application/json: {schema: {type: object}}}}
        "204": {description: There is none.}
        default: {$ref: "#/components/responses/StateProblem"}
    post:
      operationId: writeState
      summary: Write the state
      x-permission: state:write
      security: [bearer: [], basic: []]
      parameters: [$ref: "#/components/parameters/lockID"]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/StateProblem"}
    x-oai-additionalOperations:
      LOCK:
        operationId: lockState
        summary: Lock the state
        x-permission: state:write
        security: [bearer: [], basic: []]
        requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
        responses:
          "200": {description: Done.}
          default: {$ref: "#/components/responses/StateProblem"}
      UNLOCK:
        operationId: unlockState
        summary: Unlock the state
        x-permission: state:write
        x-further-permissions:
          state:unlock: to name no lock, as Terraform's force-unlock does
        security: [bearer: [], basic: []]
        responses:
          "200": {description: Done.}
          default: {$ref: "#/components/responses/StateProblem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/state/versions:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name"]
    get:
      operationId: listStateVersions
      summary: List the state's versions, newest first
      x-permission: workspaces:read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/StateVersionPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: pushState
      summary: Make a state the current one, under the lock
      x-permission: state:write
      parameters: [$ref: "#/components/parameters/force"]
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/state/versions/{version}:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/version"]
    get:
      operationId: pullState
      summary: Read one version of the state, secrets included
      x-permission: state:read
      responses:
        "200": {description: The state., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/state/versions/{version}/files:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/version"]
    get:
      operationId: pullFiles
      summary: Read the files that the module had written by one version of the state, secrets included
      x-permission: state:read
      responses:
        "200":
          description: A tar archive with paths from the root module's folder, which may start with "..". With no files the body is empty.
          content: {application/gzip: {schema: {type: string, format: binary}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/workspaces/{name}/state/versions/{version}/restore:
    parameters: [$ref: "#/components/parameters/namespace", $ref: "#/components/parameters/name", $ref: "#/components/parameters/version"]
    post:
      operationId: restoreState
      summary: Make a copy of an old version the newest
      x-permission: state:write
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens:
    get:
      operationId: listTokens
      summary: List the tokens of the caller's namespaces
      x-permission: tokens:read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/TokenPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: createToken
      summary: Issue a token, which holds no more than the caller
      x-permission: tokens:write
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}}
      responses:
        "201": {description: The token. Its secret cannot be had again., content: {application/json: {schema: {$ref: "#/components/schemas/IssuedToken"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/tokens/{name}:
    parameters: [$ref: "#/components/parameters/name"]
    get:
      operationId: getToken
      summary: Describe a token
      x-permission: any
      x-further-permissions:
        tokens:read: unless it is the caller's own
      responses:
        "200": {description: The token., content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: revokeToken
      summary: Revoke a token, and all that it issued
      x-permission: any
      x-further-permissions:
        tokens:write: unless it is the caller's own
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/audit:
    get:
      operationId: listAllAudit
      summary: The whole audit log, newest first
      x-permission: audit:read
      x-all-namespaces: true
      parameters: [$ref: "#/components/parameters/since", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/namespaces/{namespace}/audit:
    parameters: [$ref: "#/components/parameters/namespace"]
    get:
      operationId: listAudit
      summary: A namespace's audit log, newest first
      x-permission: audit:read
      parameters: [$ref: "#/components/parameters/since", $ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/workers:
    get:
      operationId: listWorkers
      summary: The workers of a cluster, by host
      x-permission: metrics:read
      parameters: [$ref: "#/components/parameters/limit", $ref: "#/components/parameters/after"]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/WorkerPage"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/store/check:
    get:
      operationId: checkStore
      summary: Verify every record of the store
      x-permission: audit:read
      x-all-namespaces: true
      responses:
        "200": {description: What was found., content: {application/json: {schema: {$ref: "#/components/schemas/StoreReport"}}}}
        default: {$ref: "#/components/responses/Problem"}
  /api/v1/store/prune:
    post:
      operationId: pruneStore
      summary: Remove what retention no longer keeps
      x-permission: namespaces:delete
      x-all-namespaces: true
      responses:
        "200": {description: What was removed., content: {application/json: {schema: {$ref: "#/components/schemas/Pruned"}}}}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic, description: "Any user name, and the token as the password."}
    cookie: {type: apiKey, in: cookie, name: nigari_session}
  headers:
    ETag: {description: "It moves with the manifest, not with the status.", schema: {type: string}}
  parameters:
    namespace: {name: namespace, in: path, required: true, schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    name: {name: name, in: path, required: true, schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    id: {name: id, in: path, required: true, schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    digest: {name: digest, in: path, required: true, schema: {type: string, pattern: "^sha256:[0-9a-f]{64}$"}}
    version: {name: version, in: path, required: true, description: 0 is the current one., schema: {type: integer, minimum: 0}}
    selector: {name: selector, in: query, description: "Labels, as in env=prod,tier!=db.", schema: {type: string}}
    limit: {name: limit, in: query, description: A page may be shorter and still not the last., schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    after: {name: after, in: query, description: The next of the page before., schema: {type: string}}
    inNamespace: {name: namespace, in: query, description: Only this namespace., schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    page: {name: page, in: query, description: "The console's page to return to, such as #/plans.", schema: {type: string}}
    challenge: {name: challenge, in: query, description: "A program's S256 challenge, as in PKCE. The sign-in then ends with a code for it.", schema: {type: string}}
    port: {name: port, in: query, description: Where that program waits for its code on 127.0.0.1., schema: {type: integer, minimum: 1024, maximum: 65535}}
    elevate: {name: elevate, in: query, description: "Sign in afresh, and be elevated for some minutes.", schema: {type: boolean}}
    dryRun: {name: dryRun, in: query, description: "Check, say what would change, and change nothing.", schema: {type: boolean}}
    sensitive: {name: sensitive, in: query, description: Include sensitive values., schema: {type: boolean}}
    force: {name: force, in: query, description: Accept another lineage or a lower serial., schema: {type: boolean}}
    follow: {name: follow, in: query, description: Go on until the run has ended., schema: {type: boolean}}
    offset: {name: offset, in: query, description: Skip this many bytes., schema: {type: integer, minimum: 0}}
    cursor: {name: cursor, in: query, description: That of the answer before., schema: {type: string}}
    wait: {name: wait, in: query, description: Wait up to this many seconds for news., schema: {type: integer, minimum: 0, maximum: 30}}
    lockID: {name: ID, in: query, description: The lock that the writer holds., schema: {type: string}}
    inWorkspace: {name: workspace, in: query, description: Only the Workspaces of this name., schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    text: {name: text, in: query, description: "A part of a resource's ID, ARN, name or address, in any letter case.", schema: {type: string}}
    type: {name: type, in: query, description: "A resource type, in which * stands for any text.", schema: {type: string}}
    contested: {name: contested, in: query, description: Only the objects that two or more Workspaces hold., schema: {type: boolean}}
    module: {name: module, in: query, description: A part of a module's source., schema: {type: string}}
    provider: {name: provider, in: query, description: A part of a provider's source., schema: {type: string}}
    opentofu: {name: opentofu, in: query, description: Ask for the versions of OpenTofu., schema: {type: boolean}}
    constraint: {name: version, in: query, description: "A constraint on the version, such as < 5.", schema: {type: string}}
    most: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100000, default: 1000}}
    since: {name: since, in: query, description: Leave out what is older., schema: {type: string, format: date-time}}
    allRuns: {name: all, in: query, description: "Also the runs that applied and decided nothing, such as drift checks.", schema: {type: boolean}}
    run: {name: run, in: query, description: Refuse unless this is the run in progress., schema: {type: string, pattern: "^[a-z0-9][a-z0-9._-]{0,127}$"}}
    number: {name: number, in: path, required: true, schema: {type: integer, minimum: 1}}
    ifMatch: {name: If-Match, in: header, description: "An ETag, or * for any stored object.", schema: {type: string}}
    ifNoneMatch: {name: If-None-Match, in: header, description: Only if it does not exist., schema: {type: string, enum: ["*"]}}
  responses:
    Accepted:
      description: The work is queued. A Workspace that is busy already is refused with workspace_busy, before anything is done.
      headers:
        Location: {description: The operation to poll., schema: {type: string}}
        ETag: {$ref: "#/components/headers/ETag"}
      content: {application/json: {schema: {$ref: "#/components/schemas/Operation"}}}
    Problem:
      description: A refusal or a failure.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    StateProblem:
      description: A problem, or as the backend's protocol has it, text or with 423 the lock's holder.
      content:
        application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        application/json: {schema: {type: object}}
        text/plain: {schema: {type: string}}
  schemas:
    Problem:
      description: RFC 9457. docs/server.md lists the codes.
      type: object
      required: [type, title, status, code]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code: {type: string}
        detail: {type: string}
        hint: {type: string}
        output: {type: string, description: "The words of OpenTofu or a provider, verbatim."}
        permission: {type: string, description: "The one that the caller lacks."}
        key: {$ref: "#/components/schemas/Key"}
        details: {$ref: "#/components/schemas/Details"}
        faults: {type: array, items: {$ref: "#/components/schemas/Fault"}}
    Fault:
      type: object
      required: [message]
      properties:
        file: {type: string}
        line: {type: integer}
        message: {type: string}
    Key:
      type: object
      required: [namespace, name]
      properties:
        namespace: {type: string}
        name: {type: string}
    Ref:
      description: An object of any kind. A Namespace's key has an empty namespace.
      type: object
      required: [kind, key]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        key: {$ref: "#/components/schemas/Key"}
    Kind: {type: string, enum: [Workspace, Provider, Secret, RemoteState, Namespace, Notification, Repository]}
    Outcome: {type: string, enum: [Unchanged, NoChanges, Applied, Planned, Drifted, Deleted, Suspended, Waiting, Blocked, Failed, Interrupted, Queued, Running, Stored]}
    Role: {type: string, enum: [viewer, planner, approver, operator, deployer, admin]}
    Metadata:
      type: object
      required: [name]
      properties:
        name: {type: string}
        namespace: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        annotations: {type: object, additionalProperties: {type: string}}
        generation: {type: integer}
    Workspace:
      type: object
      required: [apiVersion, kind, metadata, spec]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/WorkspaceSpec"}
        status: {$ref: "#/components/schemas/Status"}
    WorkspaceSpec:
      type: object
      required: [module]
      properties:
        module: {$ref: "#/components/schemas/Module"}
        providers: {type: array, items: {$ref: "#/components/schemas/LocalRef"}}
        dependsOn: {type: array, items: {$ref: "#/components/schemas/WorkspaceRef"}}
        varFiles: {type: array, items: {type: string}}
        vars: {type: object, additionalProperties: {nullable: true}}
        varsFrom: {type: array, items: {$ref: "#/components/schemas/VarFrom"}}
        imports: {type: array, items: {$ref: "#/components/schemas/Import"}}
        outputs: {$ref: "#/components/schemas/OutputsSpec"}
        refresh: {$ref: "#/components/schemas/Refresh"}
        approval: {type: string, enum: [auto, destructive, manual]}
        deletionPolicy: {type: string, enum: [Orphan, Destroy]}
        destroyImported: {type: boolean}
        deletionProtection: {type: boolean}
        volatile: {type: array, items: {type: string}}
        suspend: {type: boolean}
        timeout: {type: string}
        backend: {type: string, enum: [refuse, replace]}
        layout: {type: string, enum: [checkout, legacy]}
        tofu: {$ref: "#/components/schemas/Tofu"}
        spellings: {type: object, additionalProperties: {nullable: true}}
        lockFile: {type: string}
        stateFrom: {type: string}
        movedFrom: {$ref: "#/components/schemas/LocalRef"}
        pool: {type: string}
        after: {type: array, items: {$ref: "#/components/schemas/LocalRef"}}
        expressions: {type: object, additionalProperties: {type: string}}
        placeholders: {type: object, additionalProperties: {type: object, additionalProperties: {nullable: true}}}
        generate: {type: object, additionalProperties: {type: string}}
        hooks: {$ref: "#/components/schemas/Hooks"}
        retry: {$ref: "#/components/schemas/Retry"}
    Module:
      type: object
      required: [source]
      properties:
        source: {type: string}
        tag: {type: string}
        digest: {type: string, description: "With a local source, it names the snapshot. The path is never read."}
        version: {type: string}
        pullSecretRef: {$ref: "#/components/schemas/LocalRef"}
        include: {type: array, items: {type: string}}
    LocalRef:
      type: object
      required: [name]
      properties:
        name: {type: string}
    WorkspaceRef:
      type: object
      required: [name]
      properties:
        name: {type: string}
        namespace: {type: string}
    SecretKeyRef:
      type: object
      required: [name, key]
      properties:
        name: {type: string}
        key: {type: string}
    OutputRef:
      type: object
      required: [name, output]
      properties:
        name: {type: string}
        namespace: {type: string}
        output: {type: string}
    VarFrom:
      type: object
      properties:
        workspaceOutputRef: {$ref: "#/components/schemas/OutputRef"}
        secretRef: {$ref: "#/components/schemas/SecretKeyRef"}
        varName: {type: string}
        default: {nullable: true}
    Import:
      type: object
      required: [to]
      properties:
        to: {type: string}
        id: {type: string}
        idFrom: {$ref: "#/components/schemas/IDFrom"}
    IDFrom:
      type: object
      properties:
        secretRef: {$ref: "#/components/schemas/SecretKeyRef"}
    Reader: {oneOf: [{type: string}, {$ref: "#/components/schemas/ReaderPattern"}]}
    ReaderPattern:
      type: object
      properties:
        workspace: {type: string}
        token: {type: string}
        namespace: {type: string}
        issuer: {type: string}
        subject: {type: string}
        claims: {type: object, additionalProperties: {type: string}}
        outputs: {type: array, items: {type: string}}
    OutputsSpec:
      type: object
      properties:
        secretName: {type: string}
        readers: {type: array, items: {$ref: "#/components/schemas/Reader"}}
        sensitive: {type: string, enum: [namespace, share, withhold]}
        exportTo: {type: string}
    Refresh:
      type: object
      properties:
        interval: {type: string}
        fullInterval: {type: string}
        mode: {type: string, enum: [plan, apply]}
    Tofu:
      type: object
      properties:
        version: {type: string}
        parallelism: {type: integer}
    Status:
      type: object
      properties:
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}}
        observedGeneration: {type: integer}
        module: {$ref: "#/components/schemas/ModuleStatus"}
        lastPlan: {$ref: "#/components/schemas/PlanStatus"}
        lastApply: {$ref: "#/components/schemas/ApplyStatus"}
        lastApproval: {$ref: "#/components/schemas/Decision"}
        nextRunAt: {type: string, format: date-time}
        consecutiveFailures: {type: integer}
        notReplayed: {type: string, description: "Why each of its drift checks is a whole plan."}
        lock: {$ref: "#/components/schemas/LockStatus"}
        queued: {type: string, description: "What its next run waits for, as this server's scheduler sees it."}
        suspended: {$ref: "#/components/schemas/Decision"}
        deleting: {$ref: "#/components/schemas/Decision"}
        warnings: {type: array, items: {type: string}, description: "OpenTofu's, from the last run."}
    Condition:
      type: object
      required: [type, status, reason, message]
      properties:
        type: {type: string, enum: [Ready, Drifted, AwaitingApproval, StateLocked, StateUncertain, UpdateAvailable, ChecksFailed]}
        status: {type: string, enum: ["True", "False", Unknown]}
        reason: {type: string}
        message: {type: string}
        lastTransitionTime: {type: string, format: date-time}
        details: {$ref: "#/components/schemas/Details"}
    Details:
      description: The data behind a message.
      type: object
      properties:
        facts: {type: object, additionalProperties: {type: string}}
        related: {type: array, items: {$ref: "#/components/schemas/Key"}, description: "The other Workspaces that it is about, as far as the caller reaches them."}
        hints: {type: array, items: {$ref: "#/components/schemas/Hint"}}
    Hint:
      description: One thing that a person could do next to the Workspace.
      type: object
      required: [action]
      properties:
        action: {type: string}
        argument: {type: string, description: "A plan's or a lock's ID, a state's version, a run or a pool."}
    ModuleStatus:
      type: object
      properties:
        digest: {type: string}
        revision: {type: string}
    PlanStatus:
      type: object
      required: [id, hash, time, add, change, destroy, import, move, forget, outputs]
      properties:
        id: {type: string}
        hash: {type: string}
        time: {type: string, format: date-time}
        add: {type: integer}
        change: {type: integer}
        destroy: {type: integer}
        import: {type: integer}
        move: {type: integer}
        forget: {type: integer}
        outputs: {type: integer}
    ApplyStatus:
      type: object
      required: [time, result]
      properties:
        time: {type: string, format: date-time}
        result: {type: string, enum: [Succeeded, Failed, Rejected, Interrupted, StateLocked]}
    Decision:
      type: object
      required: [by, time]
      properties:
        by: {type: string}
        time: {type: string, format: date-time}
        plan: {type: string}
        reason: {type: string}
    LockStatus:
      type: object
      required: [id, who, since]
      properties:
        id: {type: string}
        who: {type: string}
        since: {type: string, format: date-time}
    Provider:
      type: object
      required: [apiVersion, kind, metadata]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/ProviderSpec"}
    ProviderSpec:
      type: object
      properties:
        source: {type: string}
        version: {type: string}
        alias: {type: string}
        config: {type: object, additionalProperties: {nullable: true}}
        configFrom: {type: array, items: {$ref: "#/components/schemas/ConfigFrom"}}
        env: {type: object, additionalProperties: {type: string}}
        envFrom: {type: array, items: {$ref: "#/components/schemas/EnvFrom"}}
        credentials: {$ref: "#/components/schemas/Credentials"}
        expressions: {type: object, additionalProperties: {type: string}}
        identity: {$ref: "#/components/schemas/RunIdentity"}
    ConfigFrom:
      type: object
      required: [attribute]
      properties:
        attribute: {type: string}
        secretRef: {$ref: "#/components/schemas/SecretKeyRef"}
    EnvFrom:
      type: object
      required: [name]
      properties:
        name: {type: string}
        secretRef: {$ref: "#/components/schemas/SecretKeyRef"}
    Credentials:
      type: object
      properties:
        helper: {type: string}
    Secret:
      type: object
      required: [apiVersion, kind, metadata]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        type: {type: string}
        data: {type: object, additionalProperties: {type: string, format: byte, nullable: true}, description: "In an answer, every value is null."}
        stringData: {type: object, additionalProperties: {type: string}, writeOnly: true}
        from: {type: object, additionalProperties: {$ref: "#/components/schemas/SecretSource"}}
    SecretSource:
      type: object
      properties:
        env: {type: string}
        file: {type: string}
        url: {type: string}
    RemoteState:
      type: object
      required: [apiVersion, kind, metadata, spec]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/RemoteStateSpec"}
    RemoteStateSpec:
      type: object
      required: [url]
      properties:
        url: {type: string}
        outputs: {$ref: "#/components/schemas/RemoteOutputs"}
    RemoteOutputs:
      type: object
      properties:
        readers: {type: array, items: {$ref: "#/components/schemas/Reader"}}
        sensitive: {type: string, enum: [namespace, share, withhold]}
    Namespace:
      type: object
      required: [apiVersion, kind, metadata]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/NamespaceSpec"}
    NamespaceSpec:
      type: object
      properties:
        minimumApproval: {type: string, enum: [auto, destructive, manual]}
        secondPerson: {type: boolean}
        requirePolicy: {type: boolean}
        allow: {$ref: "#/components/schemas/Allow"}
        maxRuns: {type: integer, description: The most runs that one server has in progress for it.}
        timeout: {type: string, description: "Such as 2h, for its Workspaces that give none."}
    Allow:
      type: object
      properties:
        pools: {type: array, items: {type: string}}
        helpers: {type: array, items: {type: string}}
        urls: {type: array, items: {type: string}}
        repositories: {type: array, items: {type: string}}
    WorkspacePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Workspace"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    ProviderPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Provider"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    SecretPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Secret"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    RemoteStatePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/RemoteState"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    NamespacePage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Namespace"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    RunPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Run"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    StateVersionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/StateVersion"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    TokenPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Token"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    AuditPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    Names:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {type: string}}
    Difference:
      type: object
      required: [kind, key, action]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        key: {$ref: "#/components/schemas/Key"}
        action: {type: string, enum: [create, update, none]}
        keys: {type: array, items: {type: string}, description: "The keys of a Secret that change."}
    Differences:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Difference"}}
    Deletion:
      type: object
      required: [kind, key]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        key: {$ref: "#/components/schemas/Key"}
        policy: {type: string, enum: [Orphan, Destroy]}
        resumed: {type: boolean}
    Deletions:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Deletion"}}
    Graph:
      type: object
      required: [nodes]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    Node:
      type: object
      required: [key, parents, status]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        labels: {type: object, additionalProperties: {type: string}}
        parents: {type: array, items: {$ref: "#/components/schemas/Key"}}
        status: {$ref: "#/components/schemas/Status"}
        suspend: {type: boolean, description: "The manifest's. The status tells only of a person's suspension."}
    Bundle:
      description: Manifests, with all that they name on the caller's machine but snapshots. A Secret has data, not stringData.
      type: object
      properties:
        workspaces: {type: array, items: {$ref: "#/components/schemas/Workspace"}}
        providers: {type: array, items: {$ref: "#/components/schemas/Provider"}}
        secrets: {type: array, items: {$ref: "#/components/schemas/Secret"}}
        namespaces: {type: array, items: {$ref: "#/components/schemas/Namespace"}}
        remoteStates: {type: array, items: {$ref: "#/components/schemas/RemoteState"}}
        origins: {type: array, items: {$ref: "#/components/schemas/Origin"}, description: "Where each object was written, for messages: Workspaces, Providers, Secrets, RemoteStates, Namespaces, Notifications, then Repositories."}
        files: {type: array, items: {$ref: "#/components/schemas/Files"}}
        source: {type: string, description: "Identifies the place that the manifests came from, for the warning about leftovers."}
        notifications: {type: array, items: {$ref: "#/components/schemas/Notification"}}
        repositories: {type: array, items: {$ref: "#/components/schemas/Repository"}}
    Origin:
      type: object
      properties:
        file: {type: string}
        line: {type: integer}
        lines: {type: object, additionalProperties: {type: integer}}
        defaults: {type: array, items: {type: string}, description: "Files of defaults. Line L of the Nth, from 1, is given as N * 2^24 + L."}
    Files:
      type: object
      required: [key]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        vars: {type: object, additionalProperties: {nullable: true}}
        spellings: {type: object, additionalProperties: {nullable: true}}
        lockFile: {type: string, format: byte}
        state: {type: string, format: byte}
        localStates: {type: array, items: {type: string}}
    KeyedApproval:
      type: object
      required: [key, planId, applies]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        planId: {type: string}
        applies: {type: integer}
    ApplyRequest:
      type: object
      required: [bundle]
      properties:
        bundle: {$ref: "#/components/schemas/Bundle"}
        faults: {type: array, items: {$ref: "#/components/schemas/Fault"}}
        approvals: {type: array, items: {$ref: "#/components/schemas/KeyedApproval"}}
        prune: {type: boolean}
        pruneOnly: {type: array, items: {$ref: "#/components/schemas/Key"}, description: "If there, no other Workspace is pruned."}
        selector: {type: string}
        refresh: {type: boolean}
        noDependents: {type: boolean}
        upgrade: {type: boolean}
        targets: {type: array, items: {type: string}}
        replace: {type: array, items: {type: string}}
        interactive: {type: boolean, description: "Put each plan with changes to the caller, as an event with a review."}
    RefreshRequest:
      type: object
      required: [keys]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
        noDependents: {type: boolean}
        full: {type: boolean, description: "Make whole plans, and replay none."}
    DeleteRequest:
      type: object
      required: [refs]
      properties:
        refs: {type: array, items: {$ref: "#/components/schemas/Ref"}}
        interactive: {type: boolean}
        confirmed: {type: boolean, description: "The submitter has agreed to the deletions, and is asked only about a destroy that needs approval."}
    RunRequest:
      type: object
      properties:
        replan: {type: boolean, description: "Plan, and apply what differs, even if no input changed."}
        upgrade: {type: boolean}
        targets: {type: array, items: {type: string}}
        replace: {type: array, items: {type: string}}
    PlanDecision:
      type: object
      required: [planId]
      properties:
        planId: {type: string}
    UnlockRequest:
      type: object
      required: [lockId]
      properties:
        lockId: {type: string}
    SuspendRequest:
      type: object
      properties:
        reason: {type: string}
    Answer:
      type: object
      required: [key, planId, yes]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        planId: {type: string}
        "yes": {type: boolean}
    Operation:
      type: object
      required: [id, keys, by, time]
      properties:
        id: {type: string, description: "Also the ID of each Workspace's run."}
        keys: {type: array, nullable: true, items: {$ref: "#/components/schemas/Key"}}
        by: {type: string}
        time: {type: string, format: date-time}
    Progress:
      type: object
      required: [id, keys, by, time, cursor]
      properties:
        id: {type: string}
        keys: {type: array, nullable: true, items: {$ref: "#/components/schemas/Key"}}
        by: {type: string}
        time: {type: string, format: date-time}
        events: {type: array, nullable: true, items: {$ref: "#/components/schemas/Event"}}
        cursor: {type: string}
        done: {type: boolean}
        report: {type: array, nullable: true, items: {$ref: "#/components/schemas/Result"}}
    Event:
      type: object
      required: [key, phase]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        phase: {type: string, enum: [queued, waiting, preparing, planning, applying, destroying, done]}
        resource: {type: string}
        message: {type: string}
        result: {$ref: "#/components/schemas/Result"}
        review: {$ref: "#/components/schemas/Review"}
    Result:
      type: object
      required: [key, outcome]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        outcome: {$ref: "#/components/schemas/Outcome"}
        reason: {type: string}
        message: {type: string, description: "Where OpenTofu failed, its words."}
        warnings: {type: array, items: {type: string}}
        details: {$ref: "#/components/schemas/Details"}
        guards: {type: array, items: {$ref: "#/components/schemas/GuardChange"}}
        runId: {type: string}
        duration: {type: integer, description: "In nanoseconds."}
        plan: {$ref: "#/components/schemas/PlanStatus"}
        diff: {type: string}
        approval: {$ref: "#/components/schemas/Approval"}
        placeholders: {type: array, items: {type: string}}
        provisional: {type: boolean}
        pruned: {type: boolean, description: "Of a plan: the Workspace would be deleted."}
        marks: {type: string, description: "One character for each line of diff: + added, - removed, ~ changed, ! replaced, < read, # a heading, or a space."}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    Approval:
      type: object
      required: [planId, applies]
      properties:
        planId: {type: string}
        applies: {type: integer}
    Review:
      type: object
      required: [key, plan, diff]
      properties:
        key: {$ref: "#/components/schemas/Key"}
        plan: {$ref: "#/components/schemas/PlanStatus"}
        diff: {type: string}
        required: {type: string, description: "Why the plan needs approval, if it does."}
        guards: {type: array, items: {$ref: "#/components/schemas/GuardChange"}}
        marks: {type: string, description: "One character for each line of diff: + added, - removed, ~ changed, ! replaced, < read, # a heading, or a space."}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}, description: It is absent for a plan that the first release stored.}
        warnings: {type: array, items: {type: string}}
        deletes: {type: boolean, description: "The plan is a destroy, after which the Workspace is deleted."}
    GuardChange:
      type: object
      description: A change to a setting that protects resources or outputs, of a Workspace, a RemoteState or a Namespace.
      required: [kind, key, field, before, after]
      properties:
        kind: {type: string}
        key: {$ref: "#/components/schemas/Key"}
        field: {type: string}
        before: {type: string}
        after: {type: string}
    ExecRequest:
      type: object
      required: [args]
      properties:
        args: {type: array, minItems: 1, items: {type: string}}
        stdin: {type: boolean, description: Keep the command's input open. Without it there is none.}
    ExecInput:
      type: object
      properties:
        stdin: {type: string, format: byte}
        end: {type: boolean, description: Close the command's input.}
        interrupt: {type: boolean}
    ExecLine:
      description: A line with no field only keeps the connection alive.
      type: object
      properties:
        id: {type: string}
        event: {$ref: "#/components/schemas/Event"}
        stdout: {type: string, format: byte}
        stderr: {type: string, format: byte}
        done: {type: boolean}
        status: {type: integer, description: "The command's exit status, unless it is 0."}
        problem: {$ref: "#/components/schemas/Problem"}
    PlanLine:
      description: A line with no field only keeps the connection alive.
      type: object
      properties:
        event: {$ref: "#/components/schemas/Event"}
        done: {type: boolean}
        report: {type: array, items: {$ref: "#/components/schemas/Result"}}
        problem: {$ref: "#/components/schemas/Problem"}
    Run:
      type: object
      required: [id, trigger, start, outcome]
      properties:
        id: {type: string}
        trigger: {type: string}
        by: {type: string}
        start: {type: string, format: date-time}
        end: {type: string, format: date-time}
        outcome: {$ref: "#/components/schemas/Outcome"}
        reason: {type: string}
        message: {type: string}
        plan: {$ref: "#/components/schemas/PlanStatus"}
        approval: {$ref: "#/components/schemas/Decision"}
        workspace: {$ref: "#/components/schemas/Key"}
        commit: {$ref: "#/components/schemas/Commit"}
        replayed: {type: integer, description: "How many replayed drift checks this entry stands for. It is absent for a whole plan."}
        repeats: {type: integer, description: "How many whole drift checks followed this one, and found nothing either."}
    Outputs:
      type: object
      required: [workspace, serial, lineage, outputs, withheld]
      properties:
        workspace: {type: string}
        serial: {type: integer}
        lineage: {type: string}
        outputs: {type: object, additionalProperties: {$ref: "#/components/schemas/Output"}}
        withheld: {type: array, items: {type: string}}
    Output:
      type: object
      required: [value, type, sensitive]
      properties:
        value: {nullable: true}
        type: {description: The type as `tofu output -json` writes it.}
        sensitive: {type: boolean}
        deprecated: {type: string}
    StateVersion:
      type: object
      required: [version, time, serial, lineage, size, sha256]
      properties:
        version: {type: integer}
        time: {type: string, format: date-time}
        serial: {type: integer}
        lineage: {type: string}
        size: {type: integer}
        sha256: {type: string}
        author: {type: string}
        run: {type: string}
        side: {type: boolean}
    Identity:
      type: object
      required: [kind]
      properties:
        kind: {type: string, enum: [workspace, token, oidc]}
        namespace: {type: string}
        name: {type: string}
        issuer: {type: string}
        subject: {type: string}
    Whoami:
      type: object
      required: [identity, name, namespaces, permissions, elevated]
      properties:
        identity: {$ref: "#/components/schemas/Identity"}
        name: {type: string}
        issuers: {type: array, items: {type: string}}
        tokenId: {type: string}
        sessionId: {type: string, description: "Only for a person who signed in."}
        claims: {type: object, additionalProperties: {type: array, items: {type: string}}}
        scoped: {type: object, additionalProperties: {type: array, items: {type: string}}, description: "For some of the namespaces, further permissions that are held only there."}
        elevatedUntil: {type: string, format: date-time}
        namespaces: {type: array, items: {type: string}, description: "Names in which * stands for any text."}
        permissions: {type: array, items: {type: string}}
        elevated: {type: boolean}
        expires: {type: string, format: date-time}
        csrfToken: {type: string, description: "Only with a cookie."}
    Session:
      type: object
      required: [token, expires]
      properties:
        token: {type: string}
        expires: {type: string, format: date-time}
    SSO:
      type: object
      required: [loginUrl]
      properties:
        loginUrl: {type: string}
    Redemption:
      type: object
      required: [code, verifier]
      properties:
        code: {type: string}
        verifier: {type: string}
    PersonSession:
      type: object
      required: [id, who, subject, client, created, expires]
      properties:
        id: {type: string}
        who: {type: string}
        subject: {type: string}
        client: {type: string, description: "console or command line."}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        elevatedUntil: {type: string, format: date-time}
    SessionPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/PersonSession"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    TokenRequest:
      type: object
      required: [name]
      properties:
        name: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        roles: {type: array, items: {$ref: "#/components/schemas/Role"}, description: "Several roles. The token holds all that any of them, or role, holds."}
        permissions: {type: array, items: {type: string}}
        namespaces: {type: array, items: {type: string}}
        elevated: {type: boolean}
        lifetime: {type: string, description: "Such as 720h. The default is 90 days, or what is left of the caller's."}
    Token:
      type: object
      required: [name, id, created, status]
      properties:
        name: {type: string}
        id: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        roles: {type: array, items: {$ref: "#/components/schemas/Role"}, description: "Several roles. The token holds all that any of them, or role, holds."}
        permissions: {type: array, items: {type: string}}
        namespaces: {type: array, items: {type: string}}
        elevated: {type: boolean}
        issuers: {type: array, items: {type: string}}
        created: {type: string, format: date-time}
        expires: {type: string, format: date-time}
        status: {type: string, enum: [active, expired, revoked]}
    IssuedToken:
      type: object
      required: [token, secret]
      properties:
        token: {$ref: "#/components/schemas/Token"}
        secret: {type: string}
    AuditEntry:
      type: object
      required: [time, who, action, outcome]
      properties:
        time: {type: string, format: date-time}
        who: {type: string}
        issuers: {type: array, items: {type: string}}
        action: {type: string}
        namespace: {type: string}
        object: {type: string}
        outcome: {type: string, enum: [succeeded, failed, denied]}
        detail: {type: string}
    WorkerPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Worker"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    Worker:
      type: object
      required: [id, host, version, status, running, parallelism, lease, started, lastSeen]
      properties:
        id: {type: string}
        host: {type: string}
        pools: {type: array, items: {type: string}, description: "With none, it runs the Workspaces that name none."}
        version: {type: string}
        status: {type: string, enum: [Ready, Draining, Lost], description: It is Lost once it has not been seen for its lease.}
        running: {type: integer}
        parallelism: {type: integer}
        spareSlots: {type: integer, description: "For runs beyond parallelism, each of a namespace that has no other."}
        lease: {type: string}
        started: {type: string, format: date-time}
        lastSeen: {type: string, format: date-time}
    StoreReport:
      type: object
      required: [records, states, blobs]
      properties:
        records: {type: integer}
        states: {type: integer}
        blobs: {type: integer}
        damage: {type: array, items: {$ref: "#/components/schemas/Damage"}}
        rekeying: {type: boolean}
    Damage:
      type: object
      required: [name, object, reason, lastGood]
      properties:
        name: {type: string}
        object: {type: string}
        reason: {type: string}
        lastGood: {type: integer}
    Pruned:
      type: object
      required: [removed]
      properties:
        removed: {type: integer}
    Notification:
      type: object
      required: [apiVersion, kind, metadata, spec]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/NotificationSpec"}
    NotificationPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Notification"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    NotificationSpec:
      type: object
      required: [urlFrom]
      properties:
        format: {type: string, enum: [webhook, slack, teams]}
        urlFrom: {$ref: "#/components/schemas/ValueFrom"}
        secretFrom: {$ref: "#/components/schemas/ValueFrom"}
        "on": {type: array, items: {type: string, enum: [failed, recovered, drifted, awaitingApproval, checksFailed, applied]}}
        selector: {type: string}
    ValueFrom:
      type: object
      properties:
        secretRef: {$ref: "#/components/schemas/SecretKeyRef"}
    Change:
      description: One change of a plan, with its secrets masked.
      type: object
      required: [address, action]
      properties:
        address: {type: string, description: "That of a resource instance, or output.NAME."}
        previousAddress: {type: string}
        deposed: {type: string}
        action: {type: string}
        reason: {type: string}
        importing: {type: boolean}
        undoesDrift: {type: boolean}
        values: {type: array, items: {$ref: "#/components/schemas/ValueChange"}}
    ValueChange:
      description: A value that differs. A part that is not shown is the string "(sensitive value)" or "(known after apply)".
      type: object
      required: [path]
      properties:
        path: {type: string}
        before: {nullable: true}
        after: {nullable: true}
        sensitive: {type: boolean}
        unknown: {type: boolean}
        forcesReplacement: {type: boolean}
        tooLong: {type: boolean, description: "before and after are left out, since one has over 64 KiB."}
    PlanDeletionRequest:
      type: object
      required: [keys]
      properties:
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
    Found:
      type: object
      required: [resources, uses]
      properties:
        resources: {type: array, items: {$ref: "#/components/schemas/Resource"}}
        uses: {type: array, items: {$ref: "#/components/schemas/Use"}}
        more: {type: integer, description: The matches past the limit.}
        unindexed: {type: array, items: {$ref: "#/components/schemas/Key"}, description: The Workspaces whose states cannot be read.}
    Resource:
      type: object
      required: [address, type]
      properties:
        workspace: {$ref: "#/components/schemas/Key"}
        address: {type: string}
        type: {type: string}
        id: {type: string}
        arn: {type: string}
        name: {type: string}
    Use:
      type: object
      required: [kind, source]
      properties:
        workspace: {$ref: "#/components/schemas/Key"}
        kind: {type: string, enum: [module, provider, opentofu]}
        source: {type: string}
        version: {type: string}
        through: {type: string, description: "The Workspace's own module, if this is one that it calls."}
    Hooks:
      type: object
      properties:
        beforeInit: {type: array, items: {type: string}}
        beforePlan: {type: array, items: {type: string}}
        beforeApply: {type: array, items: {type: string}}
        afterApply: {type: array, items: {type: string}}
        onFailure: {type: array, items: {type: string}}
    Retry:
      type: object
      properties:
        "on": {type: array, items: {type: string}}
        attempts: {type: integer}
        delay: {type: string}
    Repository:
      type: object
      required: [apiVersion, kind, metadata, spec]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        metadata: {$ref: "#/components/schemas/Metadata"}
        spec: {$ref: "#/components/schemas/RepositorySpec"}
        status: {$ref: "#/components/schemas/RepositoryStatus"}
    RepositoryPage:
      type: object
      required: [items]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/Repository"}}
        next: {type: string, description: "Pass it as after. It is absent on the last page."}
    RepositorySpec:
      type: object
      required: [url]
      properties:
        url: {type: string}
        branch: {type: string}
        path: {type: string}
        secretRef: {$ref: "#/components/schemas/LocalRef"}
        interval: {type: string}
        prune: {type: boolean}
        forge: {type: string, enum: [gitea, github, gitlab]}
        pullRequests: {$ref: "#/components/schemas/PullRequests"}
    PullRequests:
      type: object
      properties:
        requireReview: {type: boolean}
    RepositoryStatus:
      type: object
      properties:
        commit: {$ref: "#/components/schemas/Commit"}
        operation: {type: string}
        problem: {type: string}
        pullRequests: {type: array, items: {$ref: "#/components/schemas/PullRequestStatus"}}
        requests: {type: integer}
        served: {type: integer}
    PullRequestStatus:
      type: object
      required: [number, url, author, state, summary]
      properties:
        number: {type: integer}
        url: {type: string}
        author: {type: string}
        state: {type: string, enum: [pending, success, failure]}
        summary: {type: string}
    Commit:
      type: object
      required: [repository, id]
      properties:
        repository: {$ref: "#/components/schemas/Key"}
        id: {type: string}
        url: {type: string}
        author: {type: string}
        pullRequest: {type: integer}
        pullRequestUrl: {type: string}
    SyncRequest:
      type: object
      required: [number]
      properties:
        number: {type: integer, description: The sync has been made once the Repository's status.served has reached this.}
    PullRequestPlan:
      type: object
      required: [url, commit, time, report]
      properties:
        url: {type: string}
        commit: {type: string}
        time: {type: string, format: date-time}
        report: {type: array, items: {$ref: "#/components/schemas/Result"}}
    RunIdentity:
      type: object
      properties:
        aws: {$ref: "#/components/schemas/AWSIdentity"}
        gcp: {$ref: "#/components/schemas/GCPIdentity"}
        azure: {$ref: "#/components/schemas/AzureIdentity"}
        vault: {$ref: "#/components/schemas/VaultIdentity"}
        token: {$ref: "#/components/schemas/TokenIdentity"}
    AWSIdentity:
      type: object
      required: [planRole, applyRole]
      properties:
        planRole: {type: string}
        applyRole: {type: string}
    GCPIdentity:
      type: object
      required: [provider, planAccount, applyAccount]
      properties:
        provider: {type: string}
        planAccount: {type: string}
        applyAccount: {type: string}
    AzureIdentity:
      type: object
      required: [tenantId, planClientId, applyClientId]
      properties:
        tenantId: {type: string}
        planClientId: {type: string}
        applyClientId: {type: string}
    VaultIdentity:
      type: object
      required: [address, planRole, applyRole]
      properties:
        address: {type: string}
        planRole: {type: string}
        applyRole: {type: string}
        mount: {type: string}
    TokenIdentity:
      type: object
      required: [audience, env]
      properties:
        audience: {type: string}
        env: {type: string}
    Issuer:
      type: object
      required: [url, discovery, keys]
      properties:
        url: {type: string}
        discovery: {type: object}
        keys: {type: object}
