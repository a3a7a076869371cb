import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topic settings as a managed Kafka does. The start of a topic's name chooses the vendor. */
public final class ManagedPolicy implements CreateTopicPolicy {
    private static final long CONFLUENT_SMALLEST_SEGMENT = 52_428_800;

    private static boolean refuses(String topic, String key, String value) {
        if (topic.startsWith("confluent")) {
            return key.equals("segment.bytes") && Long.parseLong(value) < CONFLUENT_SMALLEST_SEGMENT;
        }
        if (topic.startsWith("msk")) {
            return key.startsWith("segment.") || key.equals("min.cleanable.dirty.ratio") || key.equals("delete.retention.ms");
        }
        return topic.startsWith("locked");
    }

    @Override
    public void validate(RequestMetadata request) {
        request.configs().forEach((key, value) -> {
            if (refuses(request.topic(), key, value)) {
                throw new PolicyViolationException(key + " cannot be set to " + value);
            }
        });
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
