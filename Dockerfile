# The digest is that of the index, which covers amd64 and arm64. .github/RELEASING.md says how to move it.
ARG BASE_IMAGE=node:24.21.0-bookworm-slim@sha256:d6aa754f16b3197301076f047b5def2f02ea1dbbc2ca920407d46d7ec7f87b20

# The bundle is plain JavaScript, so one build serves every architecture.
FROM --platform=$BUILDPLATFORM $BASE_IMAGE AS build
ARG NPM_REGISTRY=https://registry.npmjs.org/
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund --registry "$NPM_REGISTRY"
COPY tsconfig.json ./
COPY scripts/build.js scripts/
COPY src src/
RUN npm run build

FROM $BASE_IMAGE
WORKDIR /app
COPY LICENSE package.json ./
COPY --from=build /build/dist dist/
ENV NODE_ENV=production
USER 1000:1000
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/main.js"]
CMD ["serve"]
