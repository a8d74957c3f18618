# Sourced by the scripts that build the Java port.

source "$(dirname "${BASH_SOURCE[0]}")/needs.sh"

# maven ARGUMENT...: runs Maven offline, on Debian's plugins and JUnit, with warnings as errors.
maven() {
    local repository=/usr/share/maven-repo plugin
    needs javac default-jdk-headless
    needs mvn maven
    needs $repository/org/junit/jupiter junit5
    needs $repository/org/apache/maven/plugins/maven-surefire-plugin libsurefire-java
    for plugin in resources compiler jar javadoc; do
        needs $repository/org/apache/maven/plugins/maven-$plugin-plugin libmaven-$plugin-plugin-java
    done
    # So short a run is over before the optimizing compiler pays off.
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djansi.noreset=true" \
        mvn --batch-mode --quiet --offline -Dmaven.repo.local=$repository -Dsurefire.version=2.22.3 \
        -Dmaven.compiler.failOnWarning -Dmaven.javadoc.failOnWarnings "$@"
}
