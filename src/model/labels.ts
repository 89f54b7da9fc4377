export const COMPOSE_PROJECT = "com.docker.compose.project";
export const COMPOSE_SERVICE = "com.docker.compose.service";
export const COMPOSE_NUMBER = "com.docker.compose.container-number";
export const COMPOSE_ONE_OFF = "com.docker.compose.oneoff";
export const COMPOSE_DEPENDS_ON = "com.docker.compose.depends_on";
export const SWARM_TASK = "com.docker.swarm.task.id";
export const KUBERNETES_POD = "io.kubernetes.pod.uid";
