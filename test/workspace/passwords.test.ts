/** Which values in a user's own file are passwords. */
import { expect, test } from "vitest";
import { secretValuesIn } from "../../src/git/secret-scan.ts";
import { project } from "../support/project.ts";

const WORDS = "Purple-Otter-Sings!";
const HEX = "9f3c1a7be04d5528c6e1f90a3b7d4e62a1c8f053";

test.each([
  ["bot.py", `TOKEN = "${HEX}"`, [HEX]],
  ["weather.js", `const weatherKey = "${HEX}";`, [HEX]],
  ["deploy.sh", `export STRIPE_KEY=${HEX}`, [HEX]],
  ["try.sh", `curl -H 'X-API-Key: ${HEX}' a`, [HEX]],
  ["get.py", `get("https://a/?api_key=${HEX}&q=1")`, [HEX]],
  [".vscode/launch.json", `{"env":{"SENTRY_TOKEN":"${HEX}"}}`, [HEX]],
  ["notes.md", `prod db password: ${HEX}\n`, [HEX]],
  ["test_api.py", `API_KEY = "${HEX}"\nlogin(password="otter")`, [HEX]],
  ["ann.csv", `Access key ID,Secret access key\r\nann,${HEX}\r\n`, [HEX]],
  ["passwords.txt", "mail  Xk29otter7\n", ["Xk29otter7"]],
  ["NOTES.md", "The password is Xk29otter7\nThe password is hashed", ["Xk29otter7"]],
  [".vault_pass", "otter\n", ["otter"]],
  ["bin/login", "#!/usr/bin/python3\npassword = args.word\n", []],
  [
    "group_vars/all.yml",
    "db_user_password: otter\nhash_secret: stoat\npassword: blue-key-vole\n",
    ["otter", "stoat", "blue-key-vole"],
  ],
  ["config/model.yml", "stop_token: endoftext\n", []],
  ["src/login.py", "secret = oauth2_client_credentials\n", []],
  ["keywords.txt", "base64url\nutf8mb4x\n", []],
  ["local.ini", "password=p@ss(w0rd)#1 ; mine\n", ["p@ss(w0rd)#1"]],
  ["config/d.yml", "db: {host: x, password: otter}\ncredential: Pl0oKm9iJn\n", ["otter", "Pl0oKm9iJn"]],
  ["redis.conf", "requirepass Ws3xEd4cRf\nport 6379\n", ["Ws3xEd4cRf"]],
  ["REVISION", `${HEX}\n`, []],
  ["src/pins.js", `const commit = "${HEX}", publicKey = "${HEX}", token = readBase64UrlEncoded256Token;`, []],
  ["yarn.lock", `js-tokens@^4:\n  resolved "https://a/js-tokens-4.0.0.tgz#${HEX}"\n`, []],
  ["settings.py", 'PASSWORD_HASH = "pbkdf2_sha256"\nSECRET = "app.secrets.Vault"\nPASSWORD = readPassword\n', []],
  ["config/locales/de.yml", "password: Neues-Passwort\n", []],
  [
    "package.json",
    '{\n"js-tokens": "^4.0.0-beta1",\n"generate-password": "^1.7.1-beta",\n"secret": "workspace:*"\n}',
    [],
  ],
  ["openapi.yml", "password:\n  type: string\nsecret: !Ref DatabaseSecret\nclient_secret: <clientSecret>\n", []],
  [
    "config/app.yml",
    "cache_key: sessions_v2\nexistingSecret: postgres-credentials\napi_key: sessions_v3\n",
    ["sessions_v3"],
  ],
  ["prod.tfvars", `db_password = "${WORDS}"\n`, [WORDS]],
  ["deploy.yml", "user: ann\npassword: marmalade # mine\nshow_password: always\n", ["marmalade"]],
  ["config/db.json", '{ "pass_rate": "high", "db_pass": "tea for two" }', ["tea for two"]],
  ["settings.py", 'URL = "postgres://app:mypassword@db/app"\nSECRET_KEY = "walrus"\n', ["walrus", "mypassword"]],
  ["src/db.py", 'connect(user="app", password="otter")\nFIELD_PASSWORD = "new_password"\n', ["otter"]],
  ["src/form.js", 'const labels = { password: "Choose one", forgotPassword: "help", passwordRule: "long" };', []],
  [
    "config.yml",
    "smtp:\n  pass: purple.monkey\npassword: Correct Horse\nsecret: app-tls\n",
    ["purple.monkey", "Correct Horse"],
  ],
  [
    "app.py",
    'DB_PASSWORD: str = "otter"\nget("DB_PASSWORD", "stoat")\nURL = "pg://bob:vole@db"',
    ["otter", "stoat", "vole"],
  ],
  ["Dockerfile", "ENV DB_PASSWORD=otter\nRUN PGPASSWORD=$DB_PASSWORD psql\n", ["otter"]],
  ["pom.xml", "<password>otter</password><url>Server=db;Password=stoat;</url>", ["stoat", "otter"]],
  ["src/colours.js", 'const COLOR_PASS = "green";\nconst of = { pass: "green", fail: "red" };', []],
  ["src/state.js", 'use({password:"",email:""}, { password: "Contraseña" });', []],
  ["cypress/login.cy.js", 'login({ password: "otter" })', []],
  ["src/fr.json", '{ "password": "Motdepasse" }', []],
  ["tests/login.py", 'login(password="otter")', []],
  ["deploy/qa.yml", "password: hunterTwoTwo9\nsmtp_password: otter\n", ["hunterTwoTwo9", "otter"]],
  ["deploy/de.yml", "password: hunterTwoTwo9\n", ["hunterTwoTwo9"]],
  ["cypress.env.json", '{ "password": "hunterTwoTwo9" }', ["hunterTwoTwo9"]],
  ["e2e/config.json", '{ "token": "hunterTwoTwo9" }', ["hunterTwoTwo9"]],
  ["config/github.yml", "token: marmalade\nmax_tokens: 4096\ntoken_type: bearer\n", ["marmalade"]],
  ["deploy.yml", "api_token: marmalade\n# old_password: hunterTwoTwo9\n", ["marmalade", "hunterTwoTwo9"]],
  ["src/client.js", 'const STORE = { accessToken: "jwt_access", apiKey: "X-Api-Key", token: "identifier" };', []],
  ["backup.sh", "dump --password=otter db\ndump --password stoat --all\ndump --password=$P", ["otter", "stoat"]],
  ["backup.sh", "mysqldump -u me -potter db\nsshpass -p stoat ssh a\ncurl -u me:vole a", ["otter", "stoat", "vole"]],
  ["src/cli.py", 'parser.add_argument("--password", help="Give --password to log in")', []],
  ["Dockerfile", "ENV DB_PASSWORD otter\n", ["otter"]],
  ["pod.yaml", "env:\n  - name: DB_PASSWORD\n    value: otter\n  - name: PORT\n    value: http\n", ["otter"]],
  ["Web.config", '<add key="SmtpPassword" value="otter" />', ["otter"]],
  ["init.sql", "CREATE USER app WITH PASSWORD 'otter';\nCREATE USER b IDENTIFIED BY 'stoat';", ["otter", "stoat"]],
  ["src/db.go", 'open("host=db user=app password=otter")\nopen("redis://:stoat@db")', ["otter", "stoat"]],
  ["try.http", "GET /\nAuthorization: Bearer abc123def\n", ["abc123def"]],
  [".my.cnf", "[client]\npassword=otter\n", ["otter"]],
  ["my-logins", "DB_PASSWORD_PROD: otter\n", ["otter"]],
  ["db.properties", "jdbc.password=hunterTwoTwo\n", ["hunterTwoTwo"]],
  ["config.js", `module.exports = {\n  secret: "${WORDS}",\n};\n`, [WORDS]],
])("the passwords in %s are told from other values", async (path, text, passwords) => {
  const repo = project({});
  repo.write({ [path]: text });
  expect(new Set(await secretValuesIn(repo.dir, path))).toEqual(new Set(passwords));
});
