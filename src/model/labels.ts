export const COMPOSE_PROJECT = "com.docker.compose.project";
export const COMPOSE_SERVICE = "com.docker.compose.service";
export const COMPOSE_NUMBER = "com.docker.compose.container-number";
export const COMPOSE_ONE_OFF = "com.docker.compose.oneoff";
export const COMPOSE_DEPENDS_ON = "com.docker.compose.depends_on";
export const COMPOSE_HOOK = "com.docker.compose.hook";
export const COMPOSE_FILES = "com.docker.compose.project.config_files";
export const COMPOSE_FOLDER = "com.docker.compose.project.working_dir";
export const COMPOSE_ENV_FILES = "com.docker.compose.project.environment_file";
export const PODMAN_COMPOSE_HASH = "io.podman.compose.config-hash";
export const SWARM_SERVICE = "com.docker.swarm.service.name";
export const SWARM_TASK = "com.docker.swarm.task.id";
export const KUBERNETES_POD = "io.kubernetes.pod.uid";
export const COMPOSE_CONFIG_HASH = "com.docker.compose.config-hash";
export const COMPOSE_IMAGE = "com.docker.compose.image";
export const COMPOSE_REPLACE = "com.docker.compose.replace";

/** `emergency` on a known-good release that stands in; `keep` on the placeholder that guards its image; `trial` on a trial. */
export const ROLE = "heal.role";
/** On a placeholder that guards the volumes of a removed original: its service. */
export const VOLUMES_OF = "heal.volumes-of";
export const EXPIRES = "heal.expires";
export const SWAP_ID = "heal.swap";
/** Set by the operator: releases with different values cannot read each other's data. */
export const SCHEMA = "heal.schema";
export const HTTP_CHECK = "heal.http";
export const TCP_CHECK = "heal.tcp";
